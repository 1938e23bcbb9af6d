import { hasAttemptsLeft } from '../../guards/completion.js';
import { defined } from '../../internal/json.js';
import type { Verdict } from '../../verifiers/verifier.js';
import type { LoopContext } from '../context.js';
import { stopShort } from './stop.js';
import type { Update } from './update.js';

/** Only `ok: true` passes, whatever a provided `verify` actor gives. */
export function recordVerdict(context: LoopContext, given: Verdict | undefined): Update {
  const verdict = defined({ ok: given?.ok === true, reason: given?.reason, attempt: context.attempts });
  const isLastWord = !verdict.ok && !hasAttemptsLeft(context);
  return { set: { verdict, ...(isLastWord && stopShort('completion').set) }, emit: [{ type: 'verdict', ...verdict }] };
}

export function beginNextAttempt({ attempts, messages, verdict }: LoopContext): Update {
  const why = verdict?.reason ? `\n\n${verdict.reason}\n\n` : ' ';
  const content = `Your work did not verify.${why}Fix that, then answer again.`.toWellFormed();
  return { set: { attempts: attempts + 1, turnsThisAttempt: 0, messages: [...messages, { role: 'user', content }] } };
}
