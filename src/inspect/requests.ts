import type { PendingRequest } from '../domain/pending.js';
import { openRequests } from '../guards/approvals.js';
import type { LoopContext } from '../machines/context.js';
import { type CompactOptions, compact, VALUES_PER_PAYLOAD } from './compact.js';

/** A request as a viewer gets it. */
export interface ShownRequest extends PendingRequest {
  /** Nothing was cut. A model could push an argument past a cut, so whoever approves must know. */
  isWhole: boolean;
  /** `redact` changed the call's arguments, so an edit of this copy would replace the real ones with stand-ins. */
  isRedacted?: true;
}

/** Which requests are open now. Each is sent once, when it opens, since a snapshot's copy of it may be cut. */
export type RequestsEvent = { type: 'requests'; open: string[]; opened: ShownRequest[] };

/** Follows one actor of a loop. It gives an event for the first context, and for each whose open requests differ. */
export function followRequests(
  options: CompactOptions,
  alias: (id: string) => string,
): (context: LoopContext) => RequestsEvent[] {
  let shownById: Map<string, ShownRequest> | undefined;
  return (context) => {
    const [before, requests] = [shownById, openRequests(context)];
    if (before?.size === requests.length && requests.every(({ id }) => before.has(id))) return [];
    const now = new Map(requests.map((each) => [each.id, before?.get(each.id) ?? shown(each, options, alias)]));
    shownById = now;
    const opened = [...now].flatMap(([id, request]) => (before?.has(id) ? [] : request));
    return [{ type: 'requests', open: [...now.values()].map(({ id }) => id), opened }];
  };
}

function shown(request: PendingRequest, options: CompactOptions, alias: (id: string) => string): ShownRequest {
  const copyWith = (redact: CompactOptions['redact']): PendingRequest =>
    compact(request, { ...options, redact }, { alias, maxItems: VALUES_PER_PAYLOAD }) as PendingRequest;
  const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  const copy = copyWith(options.redact);
  const unredacted = options.redact ? copyWith(String) : copy;
  return {
    ...copy,
    isWhole: isSame(unredacted, request),
    ...(!isSame(copy.call.args, unredacted.call.args) && { isRedacted: true }),
  };
}
