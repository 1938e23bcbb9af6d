import { isDeepStrictEqual } from 'node:util';
import type { Step } from '../actors/services.js';
import { validateCalls } from '../actors/validate-calls.js';
import { approvalOf, isGranted, readApproval, type Suspension } from '../domain/pending.js';
import { deniedOutput, eventualDenialBy, type ToolCall } from '../guards/guardrails.js';
import { messageOf } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';
import type { Validation } from '../machines/actor-types.js';
import { argsOf } from '../machines/scope.js';
import type { Judged, ToolStep, ValidateStep } from './contract.js';

/** Whether a call may start: with these arguments, not at all, or after an approval. */
export type Admission = { args: Fields } | { problem: string } | Suspension;

/**
 * Holds calls to the schemas, guardrails and approvals of the worker with this id. Guardrails run here, so they need
 * not be deterministic, and changing one does not break a replay.
 */
export async function judge(worker: string, { calls, turn }: ValidateStep, step: Step): Promise<Judged[]> {
  const judged: Judged[] = await validateCalls(calls, step);
  // One call at a time, as the chart would ask.
  for (const [at, { id, name, args: written }] of calls.entries()) {
    const validation = judged[at] as Validation;
    if ('problem' in validation) continue;
    const { args } = validation;
    const denial = await denialOf({ id, name, args, turn }, step);
    const isJson = isDeepStrictEqual(argsOf(step.scope, args), args);
    judged[at] = {
      ...validation,
      ...(denial ? { denial } : { vettedBy: worker, ...(!isJson && { original: written }) }),
    };
  }
  return judged;
}

/** A call that another worker judged is judged again, since a deploy may lie between the two. */
export async function admit(worker: string, input: ToolStep, step: Step): Promise<Admission> {
  const { id, name, turn, grants, vettedBy, original } = input;
  if (vettedBy === worker) return original ? remade(input, step) : { args: input.args };
  const valid = await remade(input, step);
  if (!('args' in valid)) return valid;
  const denial = await denialOf({ id, name, args: valid.args, turn }, step);
  if (denial) return { problem: deniedOutput(denial.reason) };
  try {
    // Asked about the arguments that will run: the schema's new ones may have other defaults.
    const { needsApproval } = step.services.toolkit.get(name) ?? {};
    const args = argsOf(step.scope, valid.args);
    const given = typeof needsApproval === 'function' ? await needsApproval(args, step.run) : needsApproval;
    const asks = scrub(readApproval(given), step.secrets);
    return asks && !isGranted(grants, approvalOf(name, asks)) ? { pending: approvalOf(name, asks) } : valid;
  } catch (error) {
    return { problem: scrub(`The call of ${name} could not be checked: ${messageOf(error)}`, step.secrets) };
  }
}

async function denialOf(call: ToolCall, { scope, secrets, run }: Step): Promise<Judged['denial']> {
  for (const [index, guardrail] of scope.policy.guardrails.entries()) {
    const reason = await eventualDenialBy(guardrail, index, { ...call, args: argsOf(scope, call.args) }, run);
    if (reason !== undefined) return { index, reason: scrub(reason, secrets) };
  }
  return undefined;
}

/** The vetted arguments, if the schema still takes the model's. It makes their Dates and the like again. */
async function remade({ id, name, args, original, written }: ToolStep, step: Step): Promise<Admission> {
  const given = original ?? (written === 'same' ? args : written);
  if (!given) return { args };
  const [again] = (await validateCalls([{ id, name, args: given }], step)) as [Validation];
  if ('problem' in again) return { problem: again.problem };
  if (!original) return { args };
  if (isDeepStrictEqual(again.args, args)) return { args: again.args };
  return { problem: 'The call was not run, because its schema did not give the arguments that had been vetted.' };
}
