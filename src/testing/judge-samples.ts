import { validateCalls } from '../actors/validate-calls.js';
import type { Workbench } from '../actors/workbench.js';
import { denialBy, type Guardrail, type ToolCall } from '../guards/guardrails.js';
import { type Fields, toJson } from '../internal/json.js';
import type { Validation } from '../machines/actor-types.js';
import type { SampleCall } from './sample-calls.js';

/** A sample call, and how the agent judges it in its first turn. */
export interface Sample extends SampleCall {
  args: Fields;
  validation: Validation;
  fate: 'invalid' | 'denied' | 'asks' | 'runs';
  /** The position of the guardrail that denies it. */
  deniedBy?: number;
}

/** Validation may be asynchronous and the search is not, so each sample is validated beforehand. */
export async function judgeSamples(
  calls: readonly SampleCall[],
  guardrailsOfNewRun: () => readonly Guardrail[],
  bench: Workbench,
): Promise<Sample[]> {
  const asked = calls.map((call) => ({ ...call, id: 'call_0_0', args: toJson(call.args ?? {}) }));
  const validations = await validateCalls(bench, asked);
  return asked.map(({ id, ...call }, position): Sample => {
    const validation = validations[position] as Validation;
    if ('problem' in validation) return { ...call, validation, fate: 'invalid' };
    const deniedBy = firstToDeny(guardrailsOfNewRun(), { id, name: call.name, args: validation.args, turn: 0 });
    if (deniedBy >= 0) return { ...call, validation, fate: 'denied', deniedBy };
    return { ...call, validation, fate: validation.needsApproval ? 'asks' : 'runs' };
  });
}

/** The samples that the guardrails permit, those that need no approval first. */
export function runnableOf(samples: Sample[]): Sample[] {
  return ['runs', 'asks'].flatMap((wanted) => samples.filter(({ fate }) => fate === wanted));
}

/** Two calls that may share a reply: the first twice over, unless a guardrail forbids repeats. */
export function pairOf(runnable: Sample[], guardrailsOfNewRun: () => readonly Guardrail[]): Sample[] | undefined {
  const arePermitted = (pair: Sample[]): boolean => {
    const guardrails = guardrailsOfNewRun();
    return pair.every(
      ({ name, validation }, position) =>
        'args' in validation &&
        firstToDeny(guardrails, { id: `call_0_${position}`, name, args: validation.args, turn: 0 }) < 0,
    );
  };
  return runnable.map((second) => [runnable[0] as Sample, second]).find(arePermitted);
}

function firstToDeny(guardrails: readonly Guardrail[], call: ToolCall): number {
  return guardrails.findIndex((guardrail, index) => denialBy(guardrail, index, call) !== undefined);
}
