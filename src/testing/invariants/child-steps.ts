import { defined, fieldsOf } from '../../internal/json.js';
import type { CallModelInput, CallModelOutput, RunToolInput, Validation } from '../../machines/actor-types.js';
import type { Usage } from '../../transcript/reply.js';
import type { TraceStep } from './trace.js';

/** A child actor of a loop, as its `@xstate.actor` event told of it. */
export interface Child {
  name: string;
  input: unknown;
}

export const isTool = ({ name }: Pick<Child, 'name'>): boolean => name.startsWith('tool.');
export const spendingOf = ({ usage }: { usage?: Usage }): { tokens: number; cost?: number } =>
  defined({ tokens: usage?.totalTokens ?? 0, cost: usage?.cost });

export function stepsOfStart(child: Child): TraceStep[] {
  if (child.name === 'callModel') return [{ type: 'request', turn: (child.input as CallModelInput).turn }];
  if (!isTool(child)) return [];
  const { id, name, args, callKey } = child.input as RunToolInput;
  return [{ type: 'toolStart', id, name, args, callKey }];
}

export function stepsOfOutput(child: Child, output: unknown): TraceStep[] {
  const fields = fieldsOf(output);
  if (child.name === 'callModel') return [replyStep(fields)];
  if (child.name === 'summarize') return [{ type: 'summary', ...spendingOf(fields) }];
  if (child.name === 'parseOutput') return [{ type: 'output', fits: !('problem' in fields) }];
  if (child.name === 'verify' && !fields.pending) {
    return [defined({ type: 'verdict', ok: fields.ok === true, reason: fields.reason as string | undefined })];
  }
  if (child.name === 'validateCalls' && Array.isArray(output)) {
    return (output as Validation[])
      .filter((validation) => fieldsOf(validation).needsApproval)
      .map(({ id }) => ({ type: 'needsApproval', id }));
  }
  // A provided actor's result may have further fields, which do not make it a suspension.
  const hasYielded = 'output' in fields ? fields.skipped : fields.pending || fields.paused;
  if (!isTool(child) || !hasYielded) return [];
  const { id, name } = child.input as RunToolInput;
  return [{ type: 'toolYield', id, name }];
}

export function stepsOfError(child: Child, error: unknown): TraceStep[] {
  const fields = fieldsOf(error);
  if (child.name === 'summarize') return stepsOfOutput(child, fields);
  if (child.name !== 'callModel') return [];
  return [{ type: 'requestFailed', message: (fields.message as string | undefined) ?? '', ...spendingOf(fields) }];
}

function replyStep(reply: Partial<CallModelOutput>): TraceStep {
  const text = reply.message?.content ?? '';
  const isEmpty = text.trim() === '' && !reply.message?.tool_calls?.length;
  return { type: 'reply', text, ...spendingOf(reply), isEmpty };
}
