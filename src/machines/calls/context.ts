import { aGrant, aRequest, type PendingRequest } from '../../domain/pending.js';
import { errorResult, INTERRUPTIONS, type Interruption, interruptedOutput } from '../../domain/tool-result.js';
import {
  aBoolean,
  aCount,
  anObject,
  aString,
  type Check,
  exactly,
  listOf,
  oneOf,
  optional,
  someText,
} from '../../internal/check.js';
import { defined, type Fields } from '../../internal/json.js';
import { type LogEntry, resultEntry, resultOf } from '../../transcript/log.js';
import { editInWords, givenArgs } from '../approvals/edits.js';
import type { ContextPart, LoopContext, Resumption } from '../context.js';
import { policyIn } from '../scope.js';
import { aMember } from '../team/context.js';
import { type Call, type CallFields, isCounted, isIn } from './stages.js';

export interface CallsContext {
  /** The calls of the latest reply, until all have a result. */
  calls: Call[];
  /** Calls that count against `maxToolCalls`. */
  callsRun: number;
  /** Calls that were refused for want of budget. */
  callsRefused: number;
}

export interface SavedCalls extends Omit<CallsContext, 'calls'> {
  /** The calls that have no result yet, by their place in the reply. Their arguments are in the log. */
  calls: Record<string, SavedCall>;
}

/** A checkpoint names no stage, only what has happened. */
export type SavedCall = Pick<CallFields, 'id' | 'name' | 'asked' | 'grants' | 'edit' | 'member'> &
  (
    | { progress: 'waiting'; hasNewEdit?: boolean }
    // Rules must hear of an interrupted call with the arguments that its schema made, as they do of any other.
    | { progress: 'started'; args?: Fields; hasNewEdit?: boolean }
    | { progress: 'invalid'; problem: string }
    | { progress: 'suspended'; request: PendingRequest; interrupted?: Interruption }
  );

const PROGRESS: Record<SavedCall['progress'], Record<string, Check>> = {
  waiting: { hasNewEdit: optional(aBoolean) },
  started: { args: optional(anObject), hasNewEdit: optional(aBoolean) },
  invalid: { problem: aString },
  suspended: { request: aRequest, interrupted: optional(oneOf(INTERRUPTIONS)) },
};

const aCall: Check = (value, path) => {
  exactly({
    progress: oneOf(Object.keys(PROGRESS)),
    id: someText,
    name: aString,
    asked: optional(aCount),
    grants: optional(listOf(aGrant)),
    edit: optional(anObject),
    member: optional(aMember),
    ...PROGRESS[(value as SavedCall | null)?.progress ?? 'waiting'],
  })(value, path);
};

export const callsPart: ContextPart<CallsContext, SavedCalls> = {
  fresh: () => ({ calls: [], callsRun: 0, callsRefused: 0 }),
  stored: {
    calls(value, path) {
      anObject(value, path);
      for (const [index, call] of Object.entries(value as Fields)) aCall(call, `${path}[${index}]`);
    },
    callsRun: aCount,
    callsRefused: aCount,
  },
  save: ({ calls, callsRun, rules }) => ({
    calls: Object.fromEntries(
      calls.filter((call) => !isIn('over', call)).map((call) => [call.index, saved(call, rules !== undefined)]),
    ),
    // Calls with no result yet are counted again when the run is resumed.
    callsRun: callsRun - calls.filter((call) => isIn('active', call) && !isCounted(call)).length,
  }),
  restore: restored,
};

function saved(call: Call, hasRules: boolean): SavedCall {
  const { id, name, asked, grants, edit, interrupted, member } = call;
  const kept = defined({ id, name, asked, grants, edit, member });
  if (call.stage === 'suspended')
    return defined({ progress: 'suspended', request: call.request, interrupted, ...kept });
  const edited = 'hasNewEdit' in call && call.hasNewEdit && { hasNewEdit: true };
  if (call.stage === 'claimed' || call.stage === 'started' || interrupted)
    return { progress: 'started', ...(hasRules && { args: call.args }), ...edited, ...kept };
  if (call.stage === 'invalid') return { progress: 'invalid', problem: call.problem, ...kept };
  return { progress: 'waiting', ...edited, ...kept };
}

/** A call that had started and left no result runs again only if its tool is idempotent. Otherwise it has ended. */
function restored(stored: SavedCalls, context: LoopContext, { open, interrupted }: Resumption): Partial<LoopContext> {
  if (!open) return { calls: [] };
  const ended: LogEntry[] = [];
  let { callsRun } = context;
  const calls = (open.message.tool_calls ?? []).map(({ id, function: written }, index): Call => {
    const entry = open.results.get(id);
    const fields = { id, index, arguments: written.arguments };
    if (entry) return { ...fields, name: entry.name, args: entry.args, stage: 'settled', result: resultOf(entry) };
    const was = stored.calls[index] as SavedCall;
    const { name, asked, grants, edit, member } = was;
    const call = defined({ ...fields, name, args: givenArgs({ ...was, ...fields }), asked, grants, edit, member });
    if (was.progress === 'waiting') return defined({ ...call, stage: 'new', hasNewEdit: was.hasNewEdit });
    if (was.progress === 'suspended') {
      const args = member ? call.args : was.request.call.args;
      return defined({ ...call, args, stage: 'suspended', request: was.request, interrupted: was.interrupted });
    }
    const ran = was.progress === 'started';
    if (ran && policyIn(context).idempotentTools.includes(name))
      return defined({ ...call, stage: 'new', interrupted, hasNewEdit: was.hasNewEdit });
    const why = was.progress === 'invalid' ? was.problem : interruptedOutput(interrupted);
    const result = errorResult(why + editInWords(call));
    const args = (ran && was.args) || call.args;
    ended.push(resultEntry({ ...call, args }, result, ran));
    if (ran && !isCounted(call)) callsRun += 1;
    return { ...fields, name, args, stage: 'settled', result };
  });
  return { calls, callsRun, log: ended.length > 0 ? context.log.concat(ended) : context.log };
}

/** Names a call by its place in the run, which no resume changes. */
export function callKeyOf(context: LoopContext, { index }: Call): string {
  return `${context.runId}.${turnOfCalls(context)}.${index}`;
}

/** The turn whose reply made the current calls, counted from 0. */
export function turnOfCalls(context: LoopContext): number {
  return context.turns - 1;
}
