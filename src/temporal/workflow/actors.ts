import { ActivityFailure, patched } from '@temporalio/workflow';
import { type AnyActorRef, fromPromise } from 'xstate';
import { contextAbove } from '../../actors/step.js';
import { errorResult, INTERRUPTED } from '../../domain/tool-result.js';
import type { Guardrail } from '../../guards/guardrails.js';
import { callsAhead } from '../../guards/rules.js';
import type { Fields } from '../../internal/json.js';
import type { LoopActors, RunToolOutput, Validation } from '../../machines/actor-types.js';
import { turnOfCalls } from '../../machines/calls/context.js';
import { type Call, isIn } from '../../machines/calls/stages.js';
import type { LoopContext } from '../../machines/context.js';
import {
  ANY_DENIAL,
  type ChartStep,
  type Description,
  type Judged,
  type ModelStep,
  type ToolStep,
  type ValidateStep,
} from '../contract.js';
import { rethrowCause } from './steps.js';

/** The history is the journal, answers come as updates, `validateCalls` asks every guardrail, and there are no jobs or members. */
type WorkflowActors = Omit<LoopActors, 'journal' | 'waitFor' | 'judgeCall' | 'superviseJobs' | 'runJob' | 'runMember'>;

/** What XState gives an actor. */
export interface Asker {
  self: AnyActorRef;
  signal: AbortSignal;
}

/** Has a worker do an actor's work. */
export type Ask = <Output>(step: ChartStep, input: unknown, asker: Asker, mayRepeat?: boolean) => Promise<Output>;

/** The chart's actors as activities, and one guardrail that gives the verdicts which those activities recorded. */
export function workflowActors(
  ask: Ask,
  description: Description,
): { actors: WorkflowActors; guardrails: Guardrail[] } {
  const { outline, idempotentTools } = description;
  /** The latest vetting of each call of this turn, and the arguments that it started from. */
  const vetted = new Map<string, { judged: Judged; written?: Fields }>();

  const workersVerdict: Guardrail = ({ id }) => {
    const denial = vetted.get(id)?.judged.denial;
    if (!denial) return 'allow';
    // Older histories went on past a guardrail that the run had not begun with, and must replay as they went.
    return denial.index < description.guardrails.length || patched(ANY_DENIAL) ? denial.reason : 'allow';
  };

  const relay = <Output>(step: ChartStep, input: unknown, asker: Asker): Promise<Output> =>
    ask<Output>(step, input, asker).catch(rethrowCause);

  const actors: WorkflowActors = {
    screenPrompt: fromPromise((args) => relay('screenPrompt', args.input, args)),
    callModel: fromPromise((args) => {
      const { messages: _messages, failedCallIds: _failed, tools: _tools, ...call } = args.input;
      const step: ModelStep = { ...call, shown: contextAbove(args.self).rules?.tools };
      vetted.clear();
      return relay('callModel', step, args);
    }),
    summarize: fromPromise((args) => relay('summarize', args.input, args)),
    consultRules: fromPromise((args) => {
      const { standings: _standings, events: _events, ...step } = args.input;
      return relay('consultRules', step, args);
    }),
    validateCalls: fromPromise(async (args) => {
      const calls = args.input;
      // Older histories have an activity even for no calls.
      if (outline && calls.length === 0) return [];
      const step: ValidateStep = { calls, turn: turnOfCalls(contextAbove(args.self)) };
      const all = await ask<Judged[]>('validateCalls', step, args);
      for (const [at, judged] of all.entries()) vetted.set(judged.id, { judged, written: calls[at]?.args });
      return all.map(({ denial: _, original: __, vettedBy: ___, ...validation }): Validation => validation);
    }),
    runTool: fromPromise((args) => {
      const { input } = args;
      const { judged, written } = vetted.get(input.id) ?? {};
      const { original, vettedBy } = judged ?? {};
      const isSame = JSON.stringify(written) === JSON.stringify(input.args);
      const beside = callsBeside(contextAbove(args.self), input.id);
      const step: ToolStep = { ...input, original, vettedBy, written: isSame ? 'same' : written, beside };
      return ask<RunToolOutput>('runTool', step, args, idempotentTools.includes(input.name)).catch((error: unknown) => {
        if (error instanceof ActivityFailure) return errorResult(INTERRUPTED);
        throw error;
      });
    }),
    parseOutput: fromPromise((args) => relay('parseOutput', args.input, args)),
    verify: fromPromise((args) => relay('verify', args.input, args)),
  };
  return { actors, guardrails: [workersVerdict] };
}

/** Only earlier calls, so that the first never waits, and the run gets on whichever workers it meets. */
function callsBeside(context: LoopContext, id: string): ToolStep['beside'] {
  const call = context.calls.find((each) => each.id === id) as Call;
  const earlier = callsAhead(context, call).filter((other) => other.index < call.index && isIn('active', other));
  return earlier.length > 0 ? earlier.map(({ name, args }) => ({ name, args })) : undefined;
}
