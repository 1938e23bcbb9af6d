import {
  aBoolean,
  anObject,
  anything,
  aString,
  type Check,
  exactly,
  expecting,
  shape,
  someText,
} from '../internal/check.js';
import { defined, type Fields, isRecord, isSameJson, toJson } from '../internal/json.js';

/** What a suspended call is waiting for. */
export interface Need {
  /** Your own word for the sort of request, such as `approval` or `login`. */
  kind: string;
  /** What to ask a person. */
  prompt: string;
  url?: string;
  /** Any JSON that whoever answers may need. */
  data?: unknown;
  /** Milliseconds since the epoch, or an ISO date. From then on, the call gets an error result. */
  expiresAt?: number | string;
}

/** A need, as the run puts it to the outside. */
export interface PendingRequest extends Need {
  /** Names this request in an answer. It is never used again. */
  id: string;
  /** The member of a team that asks, if it is not the run's own agent. */
  agent?: string;
  /** The call that waits, with its validated arguments. A verifier's sign-off names `finalReply`, with its `text`. */
  call: { id: string; name: string; args: Fields };
  /** Why the `args` of an earlier answer were not taken. */
  problem?: string;
}

/** The reply to a request. */
export interface Answer {
  /** The `id` of the request that this answers. */
  id: string;
  /** Whether the person agrees. If not, the call does not run. */
  ok: boolean;
  /** Any JSON, for the tool to read as `ctx.answer.data`. */
  data?: unknown;
  /** Why not, for the model to read. */
  reason?: string;
  /** Replaces the call's arguments. They are validated and vetted again, and the model is told of the change. */
  args?: Record<string, unknown>;
}

/** A request that was answered with `ok`. */
export interface Grant {
  request: PendingRequest;
  answer: Answer;
}

// A symbol, so that JSON which a tool merely passes on can never suspend a run.
const SUSPENDS: unique symbol = Symbol.for('loopchart.pending');

/** What `pending()` gives. */
export interface Suspension {
  pending: Need;
}

const aTime = expecting('milliseconds since the epoch, a Date or an ISO date', (value) =>
  Number.isFinite(typeof value === 'string' ? Date.parse(value) : value instanceof Date ? value.getTime() : value),
);

const NEED_FIELDS: Record<string, Check> = {
  kind: someText,
  prompt: aString,
  url: aString,
  data: anything,
  expiresAt: aTime,
};
const aNeed = shape(NEED_FIELDS, ['kind', 'prompt']);

export const aRequest: Check = shape(
  {
    ...NEED_FIELDS,
    id: someText,
    agent: someText,
    problem: aString,
    call: exactly({ id: someText, name: aString, args: anObject }),
  },
  ['id', 'kind', 'prompt', 'call'],
);

export const anAnswer: Check = shape({ id: someText, ok: aBoolean, data: anything, reason: aString, args: anObject }, [
  'id',
  'ok',
]);

export const aGrant: Check = exactly({ request: aRequest, answer: anAnswer });

/** No budget is spent by asking, so a tool or a verifier that ignores its answer would otherwise ask without end. */
export const MAX_REQUESTS = 100;

/**
 * Suspends a call, when a tool or `beforeTool` returns it, or asks for a sign-off, when a verifier does. Once the request is answered with `ok`, the call is vetted
 * again and the tool runs from its start, with `ctx.answer`.
 *
 * @example
 * run: (args, { request, answer }) =>
 *   request?.kind === 'login' ? fetchMail(answer?.data) : pending({ kind: 'login', prompt: 'Sign in', url })
 */
export function pending(need: Omit<Need, 'expiresAt'> & { expiresAt?: Need['expiresAt'] | Date }): Suspension {
  aNeed(need, 'pending');
  return Object.defineProperty({ pending: toJson(need) as Need }, SUSPENDS, { value: true });
}

export function isSuspension(value: unknown): value is Suspension {
  return isRecord(value) && SUSPENDS in value;
}

/** What `needsApproval` may give to ask in its own words. */
export interface Approval {
  prompt: string;
  expiresAt?: Need['expiresAt'] | Date;
}

/** Reads what `needsApproval` gave. Any truthy value asks, so that a mistake fails closed. */
export function readApproval(given: unknown): boolean | Pick<Need, 'prompt' | 'expiresAt'> {
  if (!isRecord(given) || !('prompt' in given)) return Boolean(given);
  const { prompt, expiresAt } = given;
  aNeed({ kind: 'approval', prompt, expiresAt }, 'needsApproval()');
  return toJson({ prompt, expiresAt }) as Need;
}

export function approvalOf(toolName: string, asks: ReturnType<typeof readApproval> = true): Need {
  return { kind: 'approval', prompt: `Allow this call of ${toolName}?`, ...(typeof asks === 'object' && asks) };
}

export const NO_ARGUMENTS = 'A sign-off has no arguments to change.';

/** Whether an answer agrees to a sign-off only with changes, which cannot be made. */
export function editsSignOff({ id, call }: PendingRequest, answer: Partial<Answer>): boolean {
  // A request always names a call, and only a sign-off's has the request's own id.
  return call.id === id && answer.ok === true && answer.args !== undefined;
}

/** Code that asks the same again has had its answer; code that asks something else has not. */
export function isGranted(grants: readonly Grant[] = [], need: Need): boolean {
  const gist = ({ kind, prompt, data }: Need): string => JSON.stringify([kind, prompt, data]);
  return grants.some(({ request }) => gist(request) === gist(need));
}

/** Whether one of these grants was given for exactly these arguments. */
export function wereShown(grants: readonly Grant[], args: Fields): boolean {
  return grants.some(({ request }) => isSameJson(request.call.args, args));
}

export function expiryOf({ expiresAt = Infinity }: Need): number {
  return typeof expiresAt === 'string' ? Date.parse(expiresAt) : expiresAt;
}

export function toRequest(
  { kind, prompt, url, data, expiresAt }: Need,
  id: string,
  call: PendingRequest['call'],
): PendingRequest {
  return defined({ id, kind, prompt, url, data, expiresAt, call });
}
