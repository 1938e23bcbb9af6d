import { ActivityFailure, patched } from '@temporalio/workflow';
import { fromPromise } from 'xstate';
import { errorResult, INTERRUPTED } from '../../domain/tool-result.js';
import type { Guardrail } from '../../guards/guardrails.js';
import { toFault } from '../../internal/fault.js';
import type { Fields } from '../../internal/json.js';
import type {
  CallModelOutput,
  LoopActors,
  RunToolOutput,
  Validation,
  VerifyOutput,
} from '../../machines/actor-types.js';
import { turnOfCalls } from '../../machines/calls/context.js';
import { type LoopContext } from '../../machines/context.js';
import type { Message } from '../../transcript/message.js';
import {
  ANY_DENIAL,
  type Description,
  type Judged,
  type ModelStep,
  type ToolStep,
  type TranscriptPart,
  type ValidateStep,
} from '../contract.js';
import type { RunStep } from './steps.js';

/** The chart's actors as activities, and one guardrail that gives the verdicts which those activities recorded. */
export function workflowActors(
  runStep: RunStep,
  description: Description,
  loop: number,
  context: () => LoopContext,
): { actors: Partial<LoopActors>; guardrails: Guardrail[] } {
  let judged = new Map<string, Judged>();
  let written = new Map<string, Fields>();
  let sent = 0;

  const workersVerdict: Guardrail = ({ id }) => {
    const denial = judged.get(id)?.denial;
    if (!denial) return 'allow';
    // Older histories went on past a guardrail that the run had not begun with, and must replay as they went.
    return denial.index < description.guardrails.length || patched(ANY_DENIAL) ? denial.reason : 'allow';
  };

  const actors: Partial<LoopActors> = {
    callModel: fromPromise(({ input: { model, turn, messages, failedCallIds }, signal }) => {
      const step: ModelStep = { model, turn, loop, from: sent, added: partOf(messages.slice(sent), failedCallIds) };
      sent = messages.length;
      return runStep<CallModelOutput>('callModel', step, { signal }).catch(rethrowCause);
    }),
    validateCalls: fromPromise(async ({ input: calls, signal }) => {
      const step: ValidateStep = { calls, turn: turnOfCalls(context()) };
      const all = await runStep<Judged[]>('validateCalls', step, { signal });
      judged = new Map(all.map((each) => [each.id, each]));
      written = new Map(calls.map(({ id, args }) => [id, args]));
      return all.map(({ denial: _, original: __, vettedBy: ___, ...validation }): Validation => validation);
    }),
    runTool: fromPromise(({ input, signal }) => {
      const { original, vettedBy } = judged.get(input.id) ?? {};
      const models = written.get(input.id);
      const isSame = JSON.stringify(models) === JSON.stringify(input.args);
      const step: ToolStep = { ...input, original, vettedBy, written: isSame ? 'same' : models };
      const mayRepeat = description.idempotentTools.includes(input.name);
      return runStep<RunToolOutput>('runTool', step, { signal, mayRepeat }).catch((error: unknown) => {
        if (error instanceof ActivityFailure) return errorResult(INTERRUPTED);
        throw error;
      });
    }),
    verify: fromPromise(({ input, signal }) => runStep<VerifyOutput>('verify', input, { signal }).catch(rethrowCause)),
  };
  // The history is the journal, answers come as updates, and there are no jobs or members, so the rest never start.
  return { actors, guardrails: [workersVerdict] };
}

export function partOf(messages: Message[], failedCallIds: string[]): TranscriptPart {
  const answered = new Set(messages.map((message) => message.role === 'tool' && message.tool_call_id));
  return { messages, failedCallIds: failedCallIds.filter((id) => answered.has(id)) };
}

/** Temporal's own error says only "Activity task failed". */
export function rethrowCause(error: unknown): never {
  throw error instanceof ActivityFailure ? toFault(error.cause ?? error) : error;
}
