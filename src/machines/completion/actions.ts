import {
  type Answer,
  editsSignOff,
  expiryOf,
  NO_ARGUMENTS,
  type PendingRequest,
  type Suspension,
  toRequest,
} from '../../domain/pending.js';
import { hadPassed } from '../../guards/completion.js';
import { defined } from '../../internal/json.js';
import type { Verdict } from '../../verifiers/verifier.js';
import type { VerifyInput } from '../actor-types.js';
import type { LoopContext } from '../context.js';
import type { LoopEvent } from '../events.js';
import { tellModel } from '../model/actions.js';
import { policyIn } from '../scope.js';
import { stopOnFault } from '../stopping/actions.js';
import { resultSoFar } from '../stopping/outcome.js';
import { act, apply, applyOn, applyOnError, UNCHANGED, type Update } from '../update.js';

const JUDGED = 'xstate.done.actor.verify';
export const SIGN_OFF_EXPIRED = 'The sign-off expired before it was answered.';

export function workToVerify(context: LoopContext): VerifyInput {
  const { output, signOffs } = context;
  return { ...resultSoFar(context), ...(output && { output: output.value }), ...(signOffs && { grants: signOffs }) };
}

/** Why the final reply fails before any verifier is asked, if it does. A sign-off that is still open has expired. */
function objectionTo(context: LoopContext): string | undefined {
  const { objection, signOff, rules } = context;
  // A finished run stays finished, even under a rule that is new.
  return (hadPassed(context) ? undefined : rules?.objection) ?? objection ?? (signOff && SIGN_OFF_EXPIRED);
}

function recordVerdict(context: LoopContext, given: Partial<Verdict> | undefined): Update {
  const verdict = defined({ ok: given?.ok === true, reason: given?.reason, attempt: context.attempts });
  const held: LoopEvent[] = verdict.ok && policyIn(context).holdsText ? [{ type: 'text', text: context.text }] : [];
  return { set: { verdict, signOff: undefined }, emit: [{ type: 'verdict', ...verdict }, ...held] };
}

/** A request always names a call, so a sign-off's stands for the reply that is to be signed. */
function askForSignOff({ runId, turns, text, signOffs = [] }: LoopContext, { pending }: Suspension): Update {
  const id = `${runId}.${turns - 1}.signOff.${signOffs.length}`;
  return { set: { signOff: toRequest(pending, id, { id, name: 'finalReply', args: { text } }) } };
}

export function answerSignOff(context: LoopContext, request: PendingRequest, answer: Answer, now: number): Update {
  if (editsSignOff(request, answer)) return { set: { signOff: { ...request, problem: NO_ARGUMENTS } } };
  const refusal = `The sign-off was refused${answer.reason ? `: ${answer.reason}` : '.'}`;
  const objection = expiryOf(request) <= now ? SIGN_OFF_EXPIRED : answer.ok ? undefined : refusal;
  const signOffs = objection ? context.signOffs : [...(context.signOffs ?? []), { request, answer }];
  return { set: { signOff: undefined, signOffs, objection } };
}

function beginNextAttempt(context: LoopContext): Update {
  const why = context.verdict?.reason ? `\n\n${context.verdict.reason}\n\n` : ' ';
  const told = tellModel(context, `Your work did not verify.${why}Fix that, then answer again.`, { isVerdict: true });
  return { set: { attempts: context.attempts + 1, turnsThisAttempt: 0, ...told } };
}

export const completionActions = {
  recordOutput: applyOn('xstate.done.actor.parseOutput', ({ hadEnded }, { output }) => {
    // A finished run keeps its output, even under a schema that has changed.
    if (hadEnded) return UNCHANGED;
    return { set: 'problem' in output ? { objection: output.problem, output: undefined } : { output } };
  }),
  raiseObjection: act(({ context, enqueue }) => {
    const reason = objectionTo(context);
    if (reason !== undefined) enqueue.raise({ type: 'objection', reason });
  }),
  recordObjection: applyOn('objection', (context, { reason }) => recordVerdict(context, { ok: false, reason })),
  recordVerdict: applyOn(JUDGED, (context, { output }) => recordVerdict(context, output as Verdict | undefined)),
  askForSignOff: applyOn(JUDGED, (context, { output }) => askForSignOff(context, output as Suspension)),
  beginNextAttempt: apply(beginNextAttempt),
  stopOnVerifierFault: applyOnError((_, error) => stopOnFault('verifier', error)),
  stopOnSchemaFault: applyOnError((_, error) => stopOnFault('verifier', error)),
};

export const completionDelays = { retryDelay: 0 };
