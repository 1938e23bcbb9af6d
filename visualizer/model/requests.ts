import { openRequests } from '../../src/guards/approvals.js';
import type { ShownRequest } from '../../src/inspect/requests.js';
import type { Denial } from './request-log.js';
import type { Run } from './run.js';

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
  const [held, known] = [heldNow(run), run.requests.known];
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
  if (!run.requests.hasAsked(request)) return run.members.map((member) => denialAfter(member, request)).find(Boolean);
  const ending = run.requests.endingOf(request);
  return ending?.type === 'denial' ? ending : undefined;
}

/** When a member pauses, its lead takes its requests over. So the highest run that has ever had one decides. */
function heldNow(run: Run): (id: string) => Run | undefined {
  const chain: { run: Run; open: Set<string> }[] = [];
  for (let each: Run | undefined = run; each?.isLoop; each = each.parent) {
    chain.unshift({ run: each, open: new Set(openAt(each, each.steps.length - 1).map(({ id }) => id)) });
  }
  return (id) => {
    const highest = chain.find((each) => each.run.requests.known.has(id));
    return highest?.open.has(id) ? highest.run : undefined;
  };
}

function openAt(run: Run, cursor: number): ShownRequest[] {
  if (!run.isLoop) return [];
  const { changes, pauses } = run.requests;
  const latest = changes.findLast(({ step }) => step <= cursor);
  if (latest) return latest.open;
  // Until an older sender's run pauses, there is only the snapshot's short copy.
  const { calls = [], signOff } = run.steps[cursor]?.context ?? {};
  return openRequests({ calls, signOff }).map((short) => {
    const told = pauses.findLast(({ step, request }) => step <= cursor && request.id === short.id);
    return told?.request ?? { ...short, isWhole: false };
  });
}
