import { openRequests } from '../../src/guards/approvals.js';
import type { RequestsEvent, ShownRequest } from '../../src/inspect/requests.js';
import type { LoopEvent } from '../../src/machines/events.js';
import type { Run } from './run.js';

type Heard = { step: number; event: LoopEvent | RequestsEvent };
export type Denial = LoopEvent & { type: 'denial' };

/** A request that was open at some step. */
export interface Waiting {
  request: ShownRequest;
  /** The member that asks, if it is not the run's own agent. */
  agent?: string;
  /** The run that holds the request now, if it is still open. An answer goes to this one. */
  holder?: Run;
}

/** The requests that are open at a step. At the latest step, those of members that are still at work are among them. */
export function waitingAt(run: Run, cursor: number): Waiting[] {
  if (run.steps[cursor]?.status !== 'active' && run.statusAt(cursor) !== 'pending') return [];
  const last = run.steps.length - 1;
  const [held, known] = [heldNow(run), openedBy(run, last)];
  const own = openAt(run, cursor).map((request) => {
    // After a resume, a redacted id may stand for another request.
    const isReplaced = known.has(request.id) && known.get(request.id) !== request;
    return { request, agent: request.agent, holder: isReplaced ? undefined : held(request.id) };
  });
  if (cursor < last) return own;
  const below = run.members.flatMap((member) =>
    waitingAt(member, member.steps.length - 1)
      .filter(({ request, holder }) => holder && !known.has(request.id))
      .map((waiting) => ({ ...waiting, agent: waiting.agent ?? member.name })),
  );
  return [...own, ...below];
}

/** The denial of a request's call, if that is how the call ended, in this run or in a member's. */
export function denialAfter(run: Run, request: ShownRequest): Denial | undefined {
  const events = (run.heard as Heard[]).map(({ event }) => event);
  const asked = events.findIndex(
    (event) => event.type === 'requests' && event.opened.some(({ id, agent }) => id === request.id && !agent),
  );
  if (asked === -1) return run.members.map((member) => denialAfter(member, request)).find(Boolean);
  const ending = events
    .slice(asked)
    .find((event) => (event.type === 'denial' || event.type === 'toolResult') && event.id === request.call.id);
  return ending?.type === 'denial' ? ending : undefined;
}

/** When a member pauses, its lead takes its requests over. So the highest run that has ever had one decides. */
function heldNow(run: Run): (id: string) => Run | undefined {
  const chain: { run: Run; known: Map<string, ShownRequest>; open: Set<string> }[] = [];
  for (let each: Run | undefined = run; each?.isLoop; each = each.parent) {
    const last = each.steps.length - 1;
    chain.unshift({ run: each, known: openedBy(each, last), open: new Set(openAt(each, last).map(({ id }) => id)) });
  }
  return (id) => {
    const highest = chain.find(({ known }) => known.has(id));
    return highest?.open.has(id) ? highest.run : undefined;
  };
}

function openAt(run: Run, cursor: number): ShownRequest[] {
  if (!run.isLoop) return [];
  const opened = openedBy(run, cursor);
  const latest = (run.heard as Heard[]).findLast(({ step, event }) => step <= cursor && event.type === 'requests');
  if (latest?.event.type === 'requests') return latest.event.open.flatMap((id) => opened.get(id) ?? []);
  // An older sender tells of requests only as the run pauses. Until then there is only the snapshot's short copy.
  const { calls = [], signOff } = run.steps[cursor]?.context ?? {};
  return openRequests({ calls, signOff }).map((request) => opened.get(request.id) ?? { ...request, isWhole: false });
}

/** The latest copy of each request that had opened by a step. */
function openedBy(run: Run, cursor: number): Map<string, ShownRequest> {
  const events = (run.heard as Heard[]).flatMap(({ step, event }) => (step <= cursor ? event : []));
  const isOlder = !events.some(({ type }) => type === 'requests');
  const requests = events.flatMap((event) => {
    if (event.type === 'loop.pending' && isOlder) return event.requests as ShownRequest[];
    return event.type === 'requests' ? event.opened : [];
  });
  return new Map(requests.map((request) => [request.id, request]));
}
