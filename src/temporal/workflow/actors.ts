import { ActivityFailure } from '@temporalio/workflow';
import { fromPromise } from 'xstate';
import { errorResult, INTERRUPTED } from '../../domain/tool-result.js';
import type { Guardrail } from '../../guards/guardrails.js';
import { toFault } from '../../internal/fault.js';
import type {
  CallModelOutput,
  LoopActors,
  RunToolOutput,
  Validation,
  VerifyOutput,
} from '../../machines/actor-types.js';
import { type LoopContext, turnOfCalls } from '../../machines/context.js';
import type { Message } from '../../transcript/message.js';
import type { Description, Judged, ModelStep, ToolStep, TranscriptPart, ValidateStep } from '../contract.js';
import type { RunStep } from './steps.js';

/** The chart's actors as activities, and guardrails that give the verdicts which those activities recorded. */
export function workflowActors(
  runStep: RunStep,
  description: Description,
  context: () => LoopContext,
): { actors: LoopActors; guardrails: Guardrail[] } {
  let judged = new Map<string, Judged>();
  let sent = 0;

  const guardrails = description.guardrails.map((label, index) => {
    const guardrail: Guardrail = ({ id }) => {
      const denial = judged.get(id)?.denial;
      return denial?.index === index ? denial.reason : 'allow';
    };
    return Object.defineProperty(guardrail, 'name', { value: label });
  });

  const actors: Pick<LoopActors, 'callModel' | 'validateCalls' | 'runTool' | 'verify'> = {
    callModel: fromPromise(({ input: { model, turn, messages, failedCallIds }, signal }) => {
      const step: ModelStep = { model, turn, from: sent, added: partOf(messages.slice(sent), failedCallIds) };
      sent = messages.length;
      return runStep<CallModelOutput>('callModel', step, { signal }).catch(rethrowCause);
    }),
    validateCalls: fromPromise(async ({ input: calls, signal }) => {
      const step: ValidateStep = { calls, turn: turnOfCalls(context()) };
      const all = await runStep<Judged[]>('validateCalls', step, { signal });
      judged = new Map(all.map((each) => [each.id, each]));
      return all.map(({ denial: _, original: __, ...validation }): Validation => validation);
    }),
    runTool: fromPromise(({ input, signal }) => {
      const step: ToolStep = { ...input, original: judged.get(input.id)?.original };
      const mayRepeat = description.idempotentTools.includes(input.name);
      return runStep<RunToolOutput>('runTool', step, { signal, mayRepeat }).catch((error: unknown) => {
        if (error instanceof ActivityFailure) return errorResult(INTERRUPTED);
        throw error;
      });
    }),
    verify: fromPromise(({ input, signal }) => runStep<VerifyOutput>('verify', input, { signal }).catch(rethrowCause)),
  };
  // The history is the journal, answers come as updates, and there are no jobs or members, so the rest never start.
  return { actors: actors as LoopActors, guardrails };
}

export function partOf(messages: Message[], failedCallIds: string[]): TranscriptPart {
  const answered = new Set(messages.map((message) => message.role === 'tool' && message.tool_call_id));
  return { messages, failedCallIds: failedCallIds.filter((id) => answered.has(id)) };
}

/** Temporal's own error says only "Activity task failed". */
export function rethrowCause(error: unknown): never {
  throw error instanceof ActivityFailure ? toFault(error.cause ?? error) : error;
}
