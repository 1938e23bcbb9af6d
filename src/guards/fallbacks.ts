import { toFault } from '../internal/fault.js';
import { fieldsOf, isRecord } from '../internal/json.js';
import { modelsGivenUp } from '../machines/fallbacks/context.js';
import { policyIn } from '../machines/scope.js';
import type { GuardArgs } from './guard-args.js';
import { isRetryable } from './model.js';
import { errorIn, isHookFault } from './stopping.js';

/** Anthropic tells of spent credit and spending limits as it does of a bad request, so only its words differ. */
const NO_CREDIT = /credit balance is too low|reached your specified[\w ]* usage limits/i;

export const UNSUPPORTED_ATTACHMENT = 'unsupported_attachment';

function isQuotaGone(error: unknown): boolean {
  const { status, code = '', message } = toFault(error);
  return status === 402 || status === 429 || /quota|billing/i.test(code) || NO_CREDIT.test(message);
}

function hasFallbackLeft({ context }: GuardArgs): boolean {
  return modelsGivenUp(context) < (policyIn(context).shape.fallbacks?.length ?? 0);
}

/** A bad request, key or model name is for the caller to mend, and another model's reply would only hide it. */
function canFallBack(args: GuardArgs): boolean {
  const error = errorIn(args.event);
  if (!isRecord(error) || isHookFault(error) || !hasFallbackLeft(args)) return false;
  return isRetryable(error) || isQuotaGone(error) || error.code === UNSUPPORTED_ATTACHMENT;
}

export const fallbacksGuards = {
  hasFallbackLeft,
  canFallBack,
  // A failure that names no model is that of the user's own `summarize`.
  canSummaryFallBack: (args: GuardArgs): boolean => 'model' in fieldsOf(errorIn(args.event)) && canFallBack(args),
};
