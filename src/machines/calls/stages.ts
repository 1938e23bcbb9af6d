import type { Grant, PendingRequest, readApproval } from '../../domain/pending.js';
import type { Interruption, ToolResult } from '../../domain/tool-result.js';
import type { Fields } from '../../internal/json.js';
import type { CallRuling } from '../../rules/consult.js';
import type { Member } from '../team/context.js';

/**
 * The stages of a call, and where each may lead. A call can also be settled from any stage.
 * `phase` says who has the next move: `vetting`, someone outside, or `callingTools`.
 */
export const STAGES = {
  // An answer's edit that is invalid sends it back to its request.
  new: { phase: 'vetting', next: ['valid', 'invalid', 'suspended'] },
  invalid: { phase: 'vetting', next: [] },
  valid: { phase: 'vetting', next: ['allowed', 'suspended', 'deferred', 'queued'] },
  // A rule has it wait for the results of the calls that it is `behind`.
  queued: { phase: 'waiting', next: ['deferred'] },
  // It waits for an answer.
  suspended: { phase: 'waiting', next: ['deferred'] },
  // It has its answer, or waits for room in the budget, and is vetted again once no call is active.
  deferred: { phase: 'waiting', next: ['new'] },
  allowed: { phase: 'active', next: ['claimed'] },
  // It has a place among the tools that run at once, and starts as soon as the store knows.
  claimed: { phase: 'active', next: ['started'] },
  started: { phase: 'active', next: ['suspended', 'deferred'] },
  settled: { phase: 'over', next: [] },
} as const;

export type Stage = keyof typeof STAGES;
export type Phase = (typeof STAGES)[Stage]['phase'];

/** What a call holds at one stage only. */
type StageFields =
  | { stage: 'new' | 'deferred'; hasNewEdit?: boolean }
  | { stage: 'allowed' | 'claimed' }
  | { stage: 'invalid'; problem: string }
  // `judged` is the verdict of the last async guardrail that was asked. Those before it have all allowed the call.
  | {
      stage: 'valid';
      needsApproval?: ReturnType<typeof readApproval>;
      judged?: { index: number; reason?: string };
      ruling?: CallRuling;
    }
  | { stage: 'queued'; behind: number[] }
  | { stage: 'suspended'; request: PendingRequest }
  | { stage: 'started'; startedAt: number }
  | { stage: 'settled'; result: ToolResult };

/** What a call keeps from stage to stage. */
export interface CallFields {
  id: string;
  name: string;
  /** Its place in its reply. */
  index: number;
  /** The arguments as the model wrote them. */
  arguments: string;
  /** The arguments, as the schema made them once the call is valid. */
  args: Fields;
  /** How many requests it has made. */
  asked?: number;
  grants?: Grant[];
  /** The arguments that a person gave, once a changed schema has voided the grant that held them. */
  edit?: Fields;
  /** It had started before a crash or a stop, and runs again because its tool is idempotent. */
  interrupted?: Interruption;
  member?: Member;
}

export type Call = CallFields & StageFields;
export type CallAt<At extends Stage> = Call & { stage: At };

type Next<From extends Stage> = (typeof STAGES)[From]['next'][number] | 'settled';
/** The stages from which a call may go to this one. */
export type Before<To extends Stage> = { [From in Stage]: To extends Next<From> ? From : never }[Stage];

/** The call at its next stage. A move that the table lacks does not compile. */
export function moved<To extends Stage>(
  call: CallAt<Before<NoInfer<To>>>,
  to: StageFields & { stage: To } & Partial<CallFields>,
): Call {
  const { id, name, index, args, asked, grants, edit, interrupted, member } = call as Call;
  const next: CallFields = { id, name, index, arguments: (call as Call).arguments, args };
  if (asked) next.asked = asked;
  if (grants) next.grants = grants;
  if (edit) next.edit = edit;
  if (interrupted) next.interrupted = interrupted;
  if (member) next.member = member;
  return Object.assign(next, to as StageFields);
}

export function firstAt<At extends Stage>(calls: readonly Call[], stage: At): CallAt<At> | undefined {
  return calls.find((call): call is CallAt<At> => call.stage === stage);
}

export function allAt<At extends Stage>(calls: readonly Call[], stage: At): CallAt<At>[] {
  return calls.filter((call): call is CallAt<At> => call.stage === stage);
}

/** Calls advance in order, so a search for one that is unfinished is shortest from the end. */
export function someCall(calls: readonly Call[], test: (call: Call) => boolean): boolean {
  return calls.findLast(test) !== undefined;
}

export function isAnyIn(phase: Phase, calls: readonly Call[]): boolean {
  return someCall(calls, (call) => isIn(phase, call));
}

export function isIn(phase: Phase, { stage }: Call): boolean {
  return STAGES[stage].phase === phase;
}

/** Some queued call has nothing left to wait for. */
export function isQueueDue(calls: readonly Call[]): boolean {
  const isDue = ({ behind }: CallAt<'queued'>): boolean => behind.every((index) => calls[index]?.stage === 'settled');
  return allAt(calls, 'queued').some(isDue) && !isAnyIn('active', calls);
}

/** A member that has paused has done work, so its call has been executed, and stays counted. */
export function isCounted(call: Pick<Call, 'member'>): boolean {
  return call.member?.checkpoint !== undefined;
}
