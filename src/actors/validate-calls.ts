import { packArgs } from '../domain/validated-args.js';
import { messageOf } from '../internal/fault.js';
import { copy, isRecord } from '../internal/json.js';
import { REDACTED, scrub } from '../internal/secrets.js';
import type { ValidateCallsInput, Validation } from '../machines/actor-types.js';
import { validateCall } from '../tools/execute.js';
import type { Workbench } from './workbench.js';

// A model that reads a file and writes it back would put the marker over the real key.
const HOLDS_MARKER = `The call was not run: its arguments hold ${REDACTED}, which hides a credential. Leave that text alone.`;

/** Validates each call, and asks its tool whether it needs approval. Both may be asynchronous, hence an actor. */
export function validateCalls(bench: Workbench, calls: ValidateCallsInput): Promise<Validation[]> {
  return Promise.all(
    calls.map(async ({ id, name, args }): Promise<Validation> => {
      if (JSON.stringify(args).includes(REDACTED)) return { id, problem: HOLDS_MARKER };
      const checked = await validateCall(bench.toolkit, name, copy(args));
      if (!checked.ok) return { id, problem: scrub(checked.problem, bench.secrets) };
      try {
        if (!isRecord(checked.value)) throw new TypeError('its schema must give an object');
        const { needsApproval = false } = bench.toolkit.get(name) ?? {};
        const asks = typeof needsApproval === 'function' ? await needsApproval(copy(checked.value)) : needsApproval;
        return { id, args: packArgs(checked.value, bench.secrets), ...(asks && { needsApproval: true }) };
      } catch (error) {
        return { id, problem: scrub(`The call of ${name} could not be checked: ${messageOf(error)}`, bench.secrets) };
      }
    }),
  );
}
