import { errorResult } from '../../domain/tool-result.js';
import { deniedOutput, eventualDenialBy, type Guardrail, labelOf } from '../../guards/guardrails.js';
import { copy, type Fields, isSameJson, toJson } from '../../internal/json.js';
import { consult, type Rulebook, type Ruling, type Standing } from '../../rules/consult.js';
import { concerns, eventsOf, type RuledCall } from '../../rules/events.js';
import type { ToolIndex } from '../../tools/execute.js';
import { type LogEntry, type ReplyEntry, type ResultEntry, readLog, resultEntry } from '../../transcript/log.js';
import type { MessageToolCall } from '../../transcript/message.js';
import { type RunContext, toRun } from '../../transcript/run.js';
import { argsIn, type PastLog } from './sources.js';

/** What a conversation is held to. */
export interface Policy {
  guardrails: readonly Guardrail[];
  book: Rulebook;
  toolkit?: ToolIndex;
  context?: RunContext;
}

/** A past call that the agent would deny. */
export interface BacktestDenial {
  /** An index into `transcripts`. */
  transcript: number;
  name: string;
  args: Fields;
  /** The guardrail's label, or the rule's name. */
  by: string;
  reason: string;
}

type Denied = Omit<BacktestDenial, 'transcript'>;

/** A past call, with what came of it at the time. Its own `args` are JSON, and `value` is what its schema gave. */
interface PastCall extends RuledCall {
  id: string;
  value: Fields;
  result?: ResultEntry;
}

/** Goes through one conversation as the loop would have, had the model and the tools said the same things. */
export async function rehearse({ guardrails, book, toolkit, context }: Policy, past: PastLog): Promise<Denied[]> {
  const denied: Denied[] = [];
  /** The past log, in which each denied call has its denial for a result. */
  const log: LogEntry[] = [];
  let standings: Standing[] | undefined;
  let read = 0;
  let turn = -1;
  let runId = 'backtest';

  /** An invalid call reaches no guardrail or rule. */
  async function validCalls({ message }: ReplyEntry, following: LogEntry[]): Promise<PastCall[]> {
    const calls: PastCall[] = [];
    for (const { id, function: written } of message.tool_calls ?? []) {
      const result = following.find(
        (entry): entry is ResultEntry => entry.type === 'result' && entry.message.tool_call_id === id,
      );
      const made = await validated(written, toolkit);
      // A hook or an approver may have changed them.
      const hasChanged = past.isAsRun && result?.ran && !(made && isSameJson(toJson(made), result.args));
      const value = hasChanged ? result.args : made;
      if (value) calls.push({ id, name: written.name, args: toJson(value), value, result });
      else if (result) log.push({ ...result, isError: true, ran: false });
    }
    return calls;
  }

  /** Judges the calls that could start together, logs their results, and gives those that had to wait their turn. */
  async function vet(calls: PastCall[]): Promise<PastCall[]> {
    const allowed: PastCall[] = [];
    const waiting: PastCall[] = [];
    for (const call of calls) {
      const isBehind = book.rules.some(
        (rule) => concerns(rule, call.name) && waiting.some(({ name }) => concerns(rule, name)),
      );
      const ruling = isBehind ? undefined : rulesOn(call, allowed);
      if (!ruling || ruling.verdict === 'wait') {
        waiting.push(call);
        continue;
      }
      const byRule = ruling.verdict === 'deny' ? { by: ruling.rule, reason: ruling.reason } : undefined;
      const denial = (await guardrailsOn(call)) ?? byRule;
      if (denial) {
        denied.push({ name: call.name, args: call.args, ...denial });
        log.push(resultEntry(call, errorResult(deniedOutput(denial.reason)), false));
      } else allowed.push(call);
    }
    for (const { result, args } of allowed) if (result) log.push({ ...result, args });
    return waiting;
  }

  function rulesOn({ name, args }: PastCall, beside: PastCall[]): Ruling['call'] {
    const events = log.slice(read).flatMap(eventsOf);
    const ruling = consult(book, { standings, events, call: { name, args, beside }, isAnswered: false });
    standings = ruling.standings;
    read = log.length;
    return ruling.call;
  }

  async function guardrailsOn({ id, name, value }: PastCall): Promise<Pick<Denied, 'by' | 'reason'> | undefined> {
    if (guardrails.length === 0) return undefined;
    const run = toRun({ runId, context }, readLog([...log]).transcript);
    for (const [index, guardrail] of guardrails.entries()) {
      const reason = await eventualDenialBy(guardrail, index, { id, name, args: copy(value), turn }, run);
      if (reason !== undefined) return { by: labelOf(guardrail, index), reason };
    }
    return undefined;
  }

  for (const [at, entry] of past.log.entries()) {
    if (entry.type === 'run') [runId, turn] = [entry.runId, -1];
    if (entry.type !== 'result') log.push(entry);
    if (entry.type !== 'reply') continue;
    turn++;
    let calls = await validCalls(entry, past.log.slice(at + 1, at + 1 + (entry.message.tool_calls?.length ?? 0)));
    while (calls.length > 0) calls = await vet(calls);
  }
  return denied;
}

/** What a call's schema makes of its arguments, if it takes them. With no schema at hand, they stay as they are. */
async function validated(written: MessageToolCall['function'], toolkit?: ToolIndex): Promise<Fields | undefined> {
  const args = argsIn(written.arguments);
  const checked = args && (await toolkit?.get(written.name)?.validate(args));
  if (!checked) return args;
  return checked.ok ? (checked.value as Fields) : undefined;
}
