import { isDeepStrictEqual } from 'node:util';
import { validateCalls } from '../actors/validate-calls.js';
import type { Workbench } from '../actors/workbench.js';
import { approvalOf, isGranted, type Suspension } from '../domain/pending.js';
import { unpackArgs } from '../domain/validated-args.js';
import { denialBy, deniedOutput, type ToolCall } from '../guards/guardrails.js';
import { messageOf } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import { randomId } from '../internal/random-id.js';
import type { Validation } from '../machines/actor-types.js';
import type { Policy } from '../machines/policy.js';
import type { Judged, ToolStep, ValidateStep } from './contract.js';

/** Whether a call may start: with these arguments, not at all, or after an approval. */
export type Admission = { args: Fields } | { problem: string } | Suspension;

export interface Vetter {
  /** Guardrails run here, so they need not be deterministic, and changing one does not break a replay. */
  judge: (step: ValidateStep) => Promise<Judged[]>;
  /** A call that another worker judged is judged again, since a deploy may lie between the two. */
  admit: (step: ToolStep) => Promise<Admission>;
}

/** Holds calls to this worker's schemas, guardrails and approvals. */
export function createVetter(policy: Pick<Policy, 'guardrails' | 'scrub'>, bench: Workbench): Vetter {
  const worker = randomId();

  function denialOf(call: ToolCall): Judged['denial'] {
    for (const [index, guardrail] of policy.guardrails.entries()) {
      const reason = denialBy(guardrail, index, call);
      if (reason !== undefined) return { index, reason: policy.scrub(reason) };
    }
    return undefined;
  }

  async function judge({ calls, turn }: ValidateStep): Promise<Judged[]> {
    const validations = await validateCalls(bench, calls);
    return validations.map((validation, at): Judged => {
      if ('problem' in validation) return validation;
      const { id, name, args: original } = calls[at] as (typeof calls)[number];
      const { args } = validation;
      const denial = denialOf({ id, name, args, turn });
      if (denial) return { ...validation, denial };
      const isJson = isDeepStrictEqual(unpackArgs(args), args);
      return { ...validation, vettedBy: worker, ...(!isJson && { original }) };
    });
  }

  /** The vetted arguments, if the schema still takes the model's. It makes their Dates and the like again. */
  async function argsOf({ id, name, args, original, written }: ToolStep): Promise<Admission> {
    const given = original ?? (written === 'same' ? args : written);
    if (!given) return { args };
    const [again] = (await validateCalls(bench, [{ id, name, args: given }])) as [Validation];
    if ('problem' in again) return { problem: again.problem };
    if (!original) return { args };
    if (isDeepStrictEqual(again.args, args)) return { args: again.args };
    return { problem: 'The call was not run, because its schema did not give the arguments that had been vetted.' };
  }

  async function admit(step: ToolStep): Promise<Admission> {
    const { id, name, turn, grants, vettedBy, original } = step;
    if (vettedBy === worker) return original ? argsOf(step) : { args: step.args };
    const valid = await argsOf(step);
    if (!('args' in valid)) return valid;
    const denial = denialOf({ id, name, args: valid.args, turn });
    if (denial) return { problem: deniedOutput(denial.reason) };
    try {
      // Asked about the arguments that will run: the schema's new ones may have other defaults.
      const { needsApproval } = bench.toolkit.get(name) ?? {};
      const asks = typeof needsApproval === 'function' ? await needsApproval(unpackArgs(valid.args)) : needsApproval;
      return asks && !isGranted(grants, approvalOf(name)) ? { pending: approvalOf(name) } : valid;
    } catch (error) {
      return { problem: policy.scrub(`The call of ${name} could not be checked: ${messageOf(error)}`) };
    }
  }

  return { judge, admit };
}
