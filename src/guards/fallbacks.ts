import { toFault } from '../internal/fault.js';
import { isRecord } from '../internal/json.js';
import type { LoopContext } from '../machines/context.js';
import { modelsGivenUp } from '../machines/fallbacks/context.js';
import { policyIn } from '../machines/scope.js';
import type { GuardArgs } from './guard-args.js';
import { isRetryable } from './model.js';

/** Anthropic tells of spent credit and spending limits as it does of a bad request, so only its words differ. */
const NO_CREDIT = /credit balance is too low|reached your specified[\w ]* usage limits/i;

export const UNSUPPORTED_ATTACHMENT = 'unsupported_attachment';

function isQuotaGone(error: unknown): boolean {
  const { status, code = '', message } = toFault(error);
  return status === 402 || status === 429 || /quota|billing/i.test(code) || NO_CREDIT.test(message);
}

function hasFallbackLeft(context: LoopContext): boolean {
  return modelsGivenUp(context) < (policyIn(context).shape.fallbacks?.length ?? 0);
}

/** A bad request, key or model name is for the caller to mend, and another model's reply would only hide it. */
function canFallBack({ context, event }: GuardArgs): boolean {
  const error = 'error' in event ? event.error : undefined;
  if (!isRecord(error) || error.hook !== undefined || !hasFallbackLeft(context)) return false;
  return isRetryable(error) || isQuotaGone(error) || error.code === UNSUPPORTED_ATTACHMENT;
}

export const fallbacksGuards = {
  hasFallbackLeft: ({ context }: GuardArgs): boolean => hasFallbackLeft(context),
  canFallBack,
  // A failure that names no model is that of the user's own `summarize`.
  canSummaryFallBack: (args: GuardArgs): boolean =>
    'error' in args.event && isRecord(args.event.error) && 'model' in args.event.error && canFallBack(args),
};
