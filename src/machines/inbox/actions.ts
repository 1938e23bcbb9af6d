import { OVERTAKEN } from '../../domain/tool-result.js';
import { isUnstarted } from '../../guards/inbox.js';
import { defined, toJson, wellFormed } from '../../internal/json.js';
import { scrub } from '../../internal/secrets.js';
import { appended } from '../../transcript/log.js';
import { type Prompt, toUserMessage } from '../../transcript/prompt.js';
import { fail } from '../calls/settle.js';
import { isCounted, isIn } from '../calls/stages.js';
import { NO_FINAL_REPLY } from '../completion/context.js';
import type { LoopContext } from '../context.js';
import { scopeOf } from '../scope.js';
import { stopShort } from '../stopping/actions.js';
import { apply, applyOn, forEach, together, UNCHANGED, type Update } from '../update.js';
import type { Letter } from './context.js';

export function toLetter(context: LoopContext, prompt: Prompt, id: string | undefined): Letter {
  const { policy, isScreened = !policy.shape.screensInput } = scopeOf(context);
  return defined({ prompt: scrub(wellFormed(toJson(prompt)), policy.secrets), id, isScreened });
}

export function promptToScreen({ inbox }: LoopContext): Prompt {
  return (inbox[0] as Letter).prompt;
}

/** Moves messages to the log, as far as they are screened. The model gets `maxTurns` afresh to act on them. */
function readInbox(context: LoopContext): Update {
  const unscreened = context.inbox.findIndex(({ isScreened }) => !isScreened);
  const read = (before: LoopContext, letter: Letter): Update => ({
    set: {
      inbox: before.inbox.slice(1),
      turnsThisAttempt: 0,
      ...NO_FINAL_REPLY,
      ...appended(before, defined({ type: 'prompt', message: toUserMessage(letter.prompt), id: letter.id })),
    },
    emit:
      before.log.findLast(({ type }) => type === 'prompt' || type === 'run')?.type === 'prompt'
        ? [defined({ type: 'steered', id: letter.id } as const)]
        : [],
  });
  return forEach(context, context.inbox.slice(0, unscreened === -1 ? undefined : unscreened), read);
}

function skipUnstartedCalls(context: LoopContext): Update {
  return forEach(context, context.calls.filter(isUnstarted), (before, call) => {
    // An allowed call gives its place in the budget back.
    const callsRun = before.callsRun - Number(isIn('active', call) && !isCounted(call));
    const why = call.stage === 'invalid' ? call.problem : OVERTAKEN;
    return together(fail(before, call, why), { set: { callsRun } });
  });
}

export const inboxActions = {
  recordMessage: applyOn('message', (context, { prompt, id }) => ({
    set: { inbox: [...context.inbox, toLetter(context, prompt, id)], ...NO_FINAL_REPLY },
  })),
  readInbox: apply(readInbox),
  skipUnstartedCalls: apply(skipUnstartedCalls),
  passMessage: apply(({ inbox }) => ({ set: { inbox: inbox.with(0, { ...(inbox[0] as Letter), isScreened: true }) } })),
  stopOnDeniedInput: applyOn('xstate.done.actor.screenPrompt', (_, { output }) =>
    stopShort('inputDenied', output.reason),
  ),
  stopOnScreeningFault: apply(() => stopShort('inputDenied', 'the input guardrails could not be asked')),
  /** What was screened stays in the log for a later run. What was not may not be kept. */
  closeInbox: apply((context) => {
    if (context.inbox.length === 0) return UNCHANGED;
    const { set } = readInbox(context);
    return { set: { ...set, turnsThisAttempt: context.turnsThisAttempt, inbox: [] } };
  }),
};
