import type { Services } from '../actors/services.js';
import type { JobWork } from '../domain/job.js';
import type { Outcome } from '../domain/outcome.js';
import type { Answer } from '../domain/pending.js';
import { copy, type Fields, revived } from '../internal/json.js';
import type { Opaque } from '../internal/opaque.js';
import type { Prompt } from '../transcript/prompt.js';
import { type Run, type RunContext, toRun } from '../transcript/run.js';
import type { LoopContext } from './context.js';
import type { Policy } from './policy.js';
import type { Branch } from './resuming/fork.js';
import type { SavedRun } from './saving/to-checkpoint.js';

/** What a host gives a run. */
export interface Provisions {
  policy: Policy;
  /** Absent where the actors do their work in another process. */
  services?: Services;
  /** The user's `context`. */
  context?: RunContext;
  threadId?: string;
  /** An ended run, whose log and whose place in the store this one goes on from. */
  after?: SavedRun;
  /** What a fork begins with. It needs no prompt. */
  branch?: Branch;
  /** The sender's name for the first prompt. */
  messageId?: string;
  /** The host has put every message to the input guardrails itself. */
  isScreened?: true;
  /** Takes a message in place of the actor, where the host has to screen and save it first. */
  steer?: (prompt: Prompt) => Promise<Pick<Outcome, 'cause' | 'stoppedBy'>>;
  /** Hears of each answer as the chart takes it, whoever sent it: the host, `waitFor` or an inspector. */
  onAnswer?: (answer: Answer) => void;
  /** The runs that a member works for, nearest first. */
  leads?: readonly { getSnapshot(): { context: LoopContext } }[];
  /** The input's checkpoint, if it comes from the store or from a lead, and so needs no check. */
  checked?: SavedRun;
  /** The run comes from another chart of its host. Nobody could take a refusal, so a lost price fails its next model call. */
  isCarried?: boolean;
  /** What the store holds of the run, if the host has just loaded it. */
  stored?: { run?: SavedRun };
}

/** One run's live values: all that it needs which is no JSON, or must not be seen. They end with the run. */
export interface RunScope extends Provisions {
  /** What schemas made, such as a Date, by the JSON image that stands for it in the context. */
  originals: WeakMap<object, unknown>;
  /** The guardrails' verdicts on a call. XState may evaluate a guard more than once, and a guardrail is asked once. */
  denials: WeakMap<object, Map<number, string | undefined>>;
  /** The work of jobs that are about to start, since a function cannot travel in an event. */
  jobs: Map<string, JobWork>;
  /** The inputs of the calls that have begun. */
  begun: WeakSet<object>;
  /** Where the store stands. It is kept here, since the journal's actor may be stopped and started again. */
  journal?: { first: number; seq: number; written?: SavedRun; isBusy: boolean };
  /** What `spec.output` made of the final reply. */
  output?: { value: unknown };
}

export function openScope(provisions: Provisions): RunScope {
  return { originals: new WeakMap(), denials: new WeakMap(), jobs: new Map(), begun: new WeakSet(), ...provisions };
}

export function scopeOf({ scope }: { scope: Opaque<RunScope> }): RunScope {
  return scope.value;
}

export function runIn(context: LoopContext): Run {
  const { threadId, context: own } = scopeOf(context);
  return toRun({ runId: context.runId, threadId, context: own }, context);
}

export function policyIn(context: LoopContext): Policy {
  return scopeOf(context).policy;
}

/** A call's validated arguments, as a copy that its receiver may change without effect on anyone else. */
export function argsOf({ originals }: RunScope, image: Fields): Fields {
  return copy((originals.get(image) as Fields | undefined) ?? image);
}

/** The final reply's value. Its image is what counts, since a schema that reads the reply again may make another. */
export function outputOf({ output }: RunScope, image: unknown): unknown {
  return output ? revived(image, output.value) : image;
}
