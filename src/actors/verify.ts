import { toFault } from '../internal/fault.js';
import { copy } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import type { VerifyInput, VerifyOutput } from '../machines/actor-types.js';
import { toVerdict } from '../verifiers/verifier.js';
import type { Workbench } from './workbench.js';

/** Asks the completion for its verdict. With no completion, every answer passes. */
export async function verify(
  bench: Pick<Workbench, 'verify' | 'secrets'>,
  result: VerifyInput,
  signal: AbortSignal,
): Promise<VerifyOutput> {
  if (!bench.verify) return { ok: true };
  const { secrets } = bench;
  try {
    return scrub(toVerdict(await bench.verify(copy(result), { signal, secrets })), secrets);
  } catch (error) {
    throw scrubFault(toFault(error), secrets);
  }
}
