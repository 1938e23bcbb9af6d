import { aFunction, listOf } from '../internal/check.js';
import { type Completion, toVerdict, type Verifier } from './verifier.js';

/**
 * Passes when every verifier does. They run in order, and all of them run, so that the model
 * learns of every failure in one attempt.
 *
 * @example
 * completion: { verify: allOf(allTodosDone, commandPasses('npm test')), maxAttempts: 3 }
 */
export function allOf(...verifiers: Completion['verify'][]): Verifier {
  listOf(aFunction)(verifiers, 'allOf: verifiers');
  if (verifiers.length === 0) throw new TypeError('allOf needs at least one verifier; with none, anything would pass.');
  return async (result, ctx = { signal: new AbortController().signal }) => {
    const reasons: string[] = [];
    for (const [index, verify] of verifiers.entries()) {
      ctx.signal.throwIfAborted();
      const { ok, reason } = toVerdict(await verify(result, ctx));
      if (!ok) reasons.push(reason || `${verify.name || `verifier ${index + 1}`} failed`);
    }
    return reasons.length === 0 ? { ok: true } : { ok: false, reason: reasons.join('\n\n') };
  };
}
