import type { ErrorCause, IncompleteCause } from '../../domain/outcome.js';
import { toFault } from '../../internal/fault.js';
import { isRecord } from '../../internal/json.js';
import { excerpt } from '../../internal/text.js';
import type { Update } from './update.js';

export function stopShort(cause: IncompleteCause, detail?: string): Update {
  return { set: { stop: detail ? { cause, detail: excerpt(detail, 2000) } : { cause } } };
}

/** Hooks run inside the model and tool actors, and mark their failures with their own name. */
export function stopOnFault(cause: ErrorCause, error: unknown): Update {
  const hook = isRecord(error) && typeof error.hook === 'string' ? error.hook : undefined;
  return { set: { stop: hook ? { cause: 'hook', hook, error: toFault(error) } : { cause, error: toFault(error) } } };
}

/** The writes that were on their way will never be confirmed, so the chart must not wait for them. */
export function stopOnStoreFault(error: unknown): Update {
  return { set: { ...stopOnFault('store', error).set, unsaved: 0 } };
}
