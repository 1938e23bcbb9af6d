import { defined } from '../../internal/json.js';
import type { Verdict } from '../../verifiers/verifier.js';
import type { LoopContext } from '../context.js';
import { tellModel } from '../model/actions.js';
import { stopOnFault } from '../stopping/actions.js';
import { apply, applyOn, type Update } from '../update.js';

function recordVerdict({ attempts }: LoopContext, given: Verdict | undefined): Update {
  const verdict = defined({ ok: given?.ok === true, reason: given?.reason, attempt: attempts });
  return { set: { verdict }, emit: [{ type: 'verdict', ...verdict }] };
}

function beginNextAttempt(context: LoopContext): Update {
  const why = context.verdict?.reason ? `\n\n${context.verdict.reason}\n\n` : ' ';
  const told = tellModel(context, `Your work did not verify.${why}Fix that, then answer again.`);
  return { set: { attempts: context.attempts + 1, turnsThisAttempt: 0, ...told } };
}

export const completionActions = {
  recordVerdict: applyOn('xstate.done.actor.verify', (context, { output }) => recordVerdict(context, output)),
  beginNextAttempt: apply(beginNextAttempt),
  stopOnVerifierFault: applyOn('xstate.error.actor.verify', (_, { error }) => stopOnFault('verifier', error)),
};

export const completionDelays = { retryDelay: 0 };
