import type { Answer, Need } from '../../domain/pending.js';
import type { ToolResult } from '../../domain/tool-result.js';
import type { Message } from '../../transcript/message.js';
import type { Prompt } from '../../transcript/prompt.js';
import type { Trace } from '../invariants/trace.js';
import type { ScriptedModel } from '../scripted-model.js';

/** All that reached a run from outside its agent. The visualizer's "Copy as test" writes it. */
export interface RecordedRun {
  /** Gives the model's replies. */
  model: ScriptedModel;
  /** It may be left out if `earlier` ends with something that the model has yet to reply to. */
  prompt?: Prompt;
  /** The `history` that the run was given. */
  history?: readonly Message[];
  /** In place of `history`, what was said before in the same thread. Rules know the results of its calls. */
  earlier?: readonly Message[];
  /** What each call gave. A call that has no result here fails. */
  results?: readonly RecordedResult[];
  /** What the verifier said each time. Without them, the agent's own verifier runs. */
  verdicts?: readonly RecordedVerdict[];
  /** What happened while the run was under way, in order. */
  cues?: readonly RunCue[];
}

/** What a tool or a team member did for the call `id`. */
export interface RecordedResult extends Partial<Omit<ToolResult, 'parts'>> {
  id: string;
  /** The requests that it made before it gave its output. */
  asks?: readonly Need[];
  /** The names of the background jobs that it started. */
  jobs?: readonly string[];
}

/** A verifier's verdict, its request for a sign-off, or the message that it threw. */
export type RecordedVerdict = { ok: boolean; reason?: string } | { asks: Need } | { throws: string };

/**
 * An answer, which is given once the call `to` has a request open, or something else that happens at the moment `at`.
 * An answer to a verifier's sign-off is to `'finalReply'`.
 */
export type RunCue =
  | ({ type: 'answer'; to: string } & Omit<Answer, 'id'>)
  | ({ at: RunMoment } & (
      | { type: 'message'; prompt: Prompt }
      | { type: 'cancel' | 'deadline' }
      | { type: 'jobResult'; name: string; output: string; isError?: boolean }
    ));

/** The first time that a run waits in `state` after this many of the model's replies and of its calls' results. */
export interface RunMoment {
  replies: number;
  results: number;
  state: string;
}

/** The calls of a run whose tool was started, and those that a guardrail or a rule denied, each in order. */
export interface CallsMade {
  ran: { id: string; name: string }[];
  denied: { id: string; name: string; by: string }[];
}

export function callsMadeIn({ steps }: Pick<Trace, 'steps'>): CallsMade {
  const ran = new Map<string, CallsMade['ran'][number]>();
  const denied: CallsMade['denied'] = [];
  for (const step of steps) {
    if (step.type === 'toolStart') ran.set(step.id, { id: step.id, name: step.name });
    if (step.type === 'toolYield') ran.delete(step.id);
    if (step.type === 'denial') denied.push({ id: step.id, name: step.name, by: step.guardrail });
  }
  return { ran: [...ran.values()], denied };
}
