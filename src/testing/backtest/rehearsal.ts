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

export interface Denied extends RuledCall {
  /** The guardrail's label, or the rule's name. */
  by: string;
  reason: string;
}

/** A past call, with what came of it at the time. Its own `args` are JSON, and `value` is what its schema gave. */
interface PastCall extends RuledCall {
  id: string;
  value: Fields;
  result?: ResultEntry;
}

/** Goes through one conversation as the loop would have, had the model and the tools said the same things. */
export class Rehearsal {
  readonly #policy: Policy;
  readonly #past: PastLog;
  readonly #denied: Denied[] = [];
  /** The past log, in which each denied call has its denial for a result. */
  readonly #log: LogEntry[] = [];
  #standings?: Standing[];
  #read = 0;
  #turn = -1;
  #runId = 'backtest';

  constructor(policy: Policy, past: PastLog) {
    this.#policy = policy;
    this.#past = past;
  }

  async denials(): Promise<Denied[]> {
    const { log } = this.#past;
    for (const [at, entry] of log.entries()) {
      if (entry.type === 'run') [this.#runId, this.#turn] = [entry.runId, -1];
      if (entry.type !== 'result') this.#log.push(entry);
      if (entry.type !== 'reply') continue;
      this.#turn++;
      let calls = await this.#validCalls(entry, log.slice(at + 1, at + 1 + (entry.message.tool_calls?.length ?? 0)));
      while (calls.length > 0) calls = await this.#vet(calls);
    }
    return this.#denied;
  }

  /** An invalid call reaches no guardrail or rule. */
  async #validCalls({ message }: ReplyEntry, following: LogEntry[]): Promise<PastCall[]> {
    const calls: PastCall[] = [];
    for (const { id, function: written } of message.tool_calls ?? []) {
      const { name } = written;
      const result = following.find(
        (entry): entry is ResultEntry => entry.type === 'result' && entry.message.tool_call_id === id,
      );
      const value = await this.#valueOf(written, result);
      if (value) calls.push({ id, name, args: toJson(value), value, result });
      else if (result) this.#log.push({ ...result, isError: true, ran: false });
    }
    return calls;
  }

  async #valueOf(written: MessageToolCall['function'], result?: ResultEntry): Promise<Fields | undefined> {
    const args = argsIn(written.arguments);
    const checked = args && (await this.#policy.toolkit?.get(written.name)?.validate(args));
    const value = checked ? (checked.ok ? (checked.value as Fields) : undefined) : args;
    // A hook or an approver may have changed them.
    const hasChanged = this.#past.isAsRun && result?.ran && !(value && isSameJson(toJson(value), result.args));
    return hasChanged ? result.args : value;
  }

  /** Judges the calls that could start together, logs their results, and gives those that had to wait their turn. */
  async #vet(calls: PastCall[]): Promise<PastCall[]> {
    const allowed: PastCall[] = [];
    const waiting: PastCall[] = [];
    for (const call of calls) {
      const ruling = waiting.some((other) => this.#shareRule(call, other)) ? undefined : this.#consult(call, allowed);
      if (!ruling || ruling.verdict === 'wait') {
        waiting.push(call);
        continue;
      }
      const byRule = ruling.verdict === 'deny' ? { by: ruling.rule, reason: ruling.reason } : undefined;
      const denial = (await this.#guardrailsOn(call)) ?? byRule;
      if (denial) this.#deny(call, denial);
      else allowed.push(call);
    }
    for (const { result, args } of allowed) if (result) this.#log.push({ ...result, args });
    return waiting;
  }

  #shareRule(call: PastCall, other: PastCall): boolean {
    return this.#policy.book.rules.some((rule) => concerns(rule, call.name) && concerns(rule, other.name));
  }

  #consult({ name, args }: PastCall, beside: PastCall[]): Ruling['call'] {
    const events = this.#log.slice(this.#read).flatMap(eventsOf);
    const asked = { standings: this.#standings, events, call: { name, args, beside }, isAnswered: false };
    const { standings, call } = consult(this.#policy.book, asked);
    this.#standings = standings;
    this.#read = this.#log.length;
    return call;
  }

  async #guardrailsOn({ id, name, value }: PastCall): Promise<Pick<Denied, 'by' | 'reason'> | undefined> {
    const { guardrails, context } = this.#policy;
    if (guardrails.length === 0) return undefined;
    const run = toRun({ runId: this.#runId, context }, readLog([...this.#log]).transcript);
    for (const [index, guardrail] of guardrails.entries()) {
      const reason = await eventualDenialBy(guardrail, index, { id, name, args: copy(value), turn: this.#turn }, run);
      if (reason !== undefined) return { by: labelOf(guardrail, index), reason };
    }
    return undefined;
  }

  #deny(call: PastCall, { by, reason }: Pick<Denied, 'by' | 'reason'>): void {
    this.#denied.push({ name: call.name, args: call.args, by, reason });
    this.#log.push(resultEntry(call, { output: deniedOutput(reason), isError: true }, false));
  }
}
