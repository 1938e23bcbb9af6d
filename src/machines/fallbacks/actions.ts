import { replyIn } from '../../guards/model.js';
import { toFault } from '../../internal/fault.js';
import type { LoopContext } from '../context.js';
import { afterFailure, emptyReplyError, modelNamedBy } from '../model/actions.js';
import { modelIn } from '../model/context.js';
import { policyIn } from '../scope.js';
import { apply, applyOnError, type Update } from '../update.js';
import { modelsGivenUp } from './context.js';

/** The run stays with a model while it answers, which keeps its prompt cache warm. After the last comes the first. */
function fallBack(context: LoopContext, error: unknown): Update {
  const next = (context.fallback ?? -1) + 1;
  const fallback = next < (policyIn(context).shape.fallbacks?.length ?? 0) ? next : undefined;
  const model = modelIn({ ...context, fallback });
  return afterFailure(context, error, {
    set: { fallback, retries: 0, givenUp: { turn: context.turns, count: modelsGivenUp(context) + 1 } },
    emit: [{ type: 'fallback', from: modelNamedBy(error) ?? modelIn(context), model, error: toFault(error) }],
  });
}

export const fallbacksActions = {
  fallBack: applyOnError(fallBack),
  fallBackOnEmptyReply: apply((context, event) => fallBack(context, emptyReplyError(replyIn(event)))),
};
