import { toFault } from '../internal/fault.js';
import { copy } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import type { VerifyInput, VerifyOutput } from '../machines/actor-types.js';
import { toVerdict } from '../verifiers/verifier.js';
import type { Step } from './services.js';
import { wrapped } from './step.js';

/** Asks the completion for its verdict. With no completion, every final reply passes. */
export async function verify(result: VerifyInput, step: Step): Promise<VerifyOutput> {
  const { services, secrets, signal } = step;
  if (!services.verify) return { ok: true };
  try {
    return await wrapped('verifier', result, step, async () => {
      const returned = scrub(await services.verify?.(copy(result), { signal, secrets }), secrets);
      return scrub(toVerdict(returned), secrets);
    });
  } catch (error) {
    throw scrubFault(toFault(error), secrets);
  }
}
