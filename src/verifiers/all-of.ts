import { isGranted, isSuspension, type Suspension } from '../domain/pending.js';
import { aFunction, listOf } from '../internal/check.js';
import { scrub } from '../internal/secrets.js';
import { type Completion, type SignOffVerifier, toVerdict, type Verifier, type VerifierContext } from './verifier.js';

/**
 * Passes when every verifier does. They run in order, and all of them run, so that the model
 * learns of every failure in one attempt. Nobody is asked for a sign-off until all the others pass.
 *
 * @example
 * completion: { verify: allOf(allTodosDone, commandPasses('npm test')), maxAttempts: 3 }
 */
export function allOf(...verifiers: Completion['verify'][]): Verifier;
export function allOf(...verifiers: SignOffVerifier[]): SignOffVerifier;
export function allOf(...verifiers: SignOffVerifier[]): SignOffVerifier {
  listOf(aFunction)(verifiers, 'allOf: verifiers');
  if (verifiers.length === 0) throw new TypeError('allOf needs at least one verifier; with none, anything would pass.');
  return async (result, given?: VerifierContext) => {
    const ctx = given ?? { signal: new AbortController().signal };
    const reasons: string[] = [];
    let signOff: Suspension | undefined;
    for (const [index, verify] of verifiers.entries()) {
      ctx.signal.throwIfAborted();
      const returned = await verify(result, ctx);
      if (isSuspension(returned)) {
        if (!isGranted(ctx.grants, scrub(returned.pending, ctx.secrets ?? []))) signOff ??= returned;
        continue;
      }
      const { ok, reason } = toVerdict(scrub(returned, ctx.secrets ?? []));
      if (!ok) reasons.push(reason || `${verify.name || `verifier ${index + 1}`} failed`);
    }
    return reasons.length === 0 ? (signOff ?? { ok: true }) : { ok: false, reason: reasons.join('\n\n') };
  };
}
