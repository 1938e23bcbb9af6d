import { isGranted, isSuspension, MAX_REQUESTS } from '../domain/pending.js';
import { messageOf } from '../internal/fault.js';
import { copy, toJson } from '../internal/json.js';
import { safeFault, scrub } from '../internal/secrets.js';
import type { ParsedOutput, ParseOutputInput, VerifyInput } from '../machines/actor-types.js';
import { inexactNumberIn } from '../machines/calls/inexact-numbers.js';
import { outputOf } from '../machines/scope.js';
import { jsonIn, readJsonReply } from '../verifiers/read-json-reply.js';
import { type Judgement, toVerdict } from '../verifiers/verifier.js';
import type { Services, Step } from './services.js';
import { wrapped } from './step.js';

const FENCES = /```[\w-]*[ \t]*\r?\n([\s\S]*?)```/g;

/** Asks the completion for its verdict. With no verifier, every final reply passes. */
export function verify(input: VerifyInput, step: Step): Promise<Judgement> {
  if (!step.services.verify) return Promise.resolve({ ok: true });
  return hidingSecrets(step, () => wrapped('verifier', input, step, () => askVerifier(input, step)));
}

async function askVerifier({ grants = [], ...given }: VerifyInput, step: Step): Promise<Judgement> {
  const { scope, services, secrets, signal, run } = step;
  const result = copy('output' in given ? { ...given, output: outputOf(scope, given.output) } : given);
  const granted = grants.length > 0 && copy({ ...grants.at(-1), grants });
  const ctx = { signal, secrets, run, ...granted };
  const returned = await services.verify?.(result as typeof result & { output: unknown }, ctx);
  if (!isSuspension(returned)) return scrub(toVerdict(scrub(returned, secrets)), secrets);
  const need = scrub(returned.pending, secrets);
  if (isGranted(grants, need)) return { ok: true };
  if (grants.length < MAX_REQUESTS) return { pending: need };
  throw new Error(`it asked for ${MAX_REQUESTS} sign-offs of one reply.`);
}

/** Reads a final reply as the value that `spec.output` describes. Words around one code fence are passed over. */
export function parseOutput({ text, hadEnded }: ParseOutputInput, step: Step): Promise<ParsedOutput> {
  const parsed = hidingSecrets<ParsedOutput>(step, async () => {
    const [fence, second] = /^\s*["[{]/.test(text) ? [] : text.matchAll(FENCES);
    const json = fence && !second ? (fence[1] as string) : jsonIn(text);
    const inexact = inexactNumberIn(json);
    if (inexact) return { problem: `The answer does not fit: ${inexact}` };
    const checked = await readJsonReply(json, step.services.validateOutput as NonNullable<Services['validateOutput']>);
    if (!checked.ok) return { problem: scrub(checked.problem, step.secrets) };
    // A message may have made this reply void, and the value of a later one must not be overwritten.
    step.signal.throwIfAborted();
    step.scope.output = { value: checked.value };
    return { value: scrub(toJson(checked.value), step.secrets) };
  });
  return hadEnded ? parsed.catch((error: unknown) => ({ problem: messageOf(error) })) : parsed;
}

function hidingSecrets<T>({ secrets }: Step, work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => Promise.reject(safeFault(error, secrets)));
}
