// Each kind of past conversation, read as a log.

import { expecting, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { type Fields, isRecord, isSameJson } from '../../internal/json.js';
import { memoized } from '../../internal/memoized.js';
import { describe } from '../../internal/text.js';
import { CALL_FOR_REAL, GO_ON } from '../../machines/model/actions.js';
import { readArguments } from '../../machines/model/read-calls.js';
import { readCheckpoint } from '../../machines/saving/read-checkpoint.js';
import { loadRun } from '../../runtime/load-checkpoint.js';
import type { Checkpoint } from '../../stores/checkpoint.js';
import type { Store } from '../../stores/store.js';
import { NEVER_RAN, NOTE } from '../../stores/version-1.js';
import { readHistory } from '../../transcript/history.js';
import { type LogEntry, resultEntry } from '../../transcript/log.js';
import type { Message, MessageToolCall } from '../../transcript/message.js';
import { readTraces, type Trace } from '../invariants/index.js';

/** The loop's wordings for a call that started and failed: those that follow its name, and those that stand alone. */
const FAILED = /^(failed: |was cancelled|timed out after \d|asked for an answer \d|stopped short: )/;
const WAS_LOST = /^(The call (was interrupted|may have had part|probably did not run)|The tool ran, but its result )/;

/** Chat Completions messages, a checkpoint, a run in a store, or the text of a recording. */
export type PastRun = readonly object[] | Checkpoint | { store: Pick<Store, 'load'>; runId: string } | string;

/** Says whether a result in a list of messages was a failure. */
export type IsError = (output: string, call: { name: string; args: Fields }) => boolean;

/** What it takes to read a conversation that does not say everything of itself. */
export interface Reading {
  isError?: IsError;
  /** The instructions of the agent's phases, which no person wrote. */
  instructions: readonly string[];
}

/** `isAsRun` says that the arguments in its results are those that the tools ran with. */
export interface PastLog {
  log: LogEntry[];
  isAsRun?: boolean;
}

/** A recording may hold many runs, and anything else holds one. */
export async function logsOf(past: PastRun, path: string, reading: Reading & { agent: string }): Promise<PastLog[]> {
  if (Array.isArray(past)) return [{ log: logOf(past, path, reading) }];
  if (typeof past === 'string') {
    const traces = await naming(path, () => ownTraces(readTraces(past), reading.agent));
    return joined(traces).map((trace) => ({ log: logOf(trace.messages, `${path}.messages`, reading, trace) }));
  }
  expecting(
    'a list of messages, a checkpoint, { store, runId } or the text of a recording',
    (value) => isRecord(value) && ('format' in value || (isRecord(value.store) && 'load' in value.store)),
  )(past, path);
  if (!('store' in past)) return [{ log: (await naming(path, () => readCheckpoint(past))).log, isAsRun: true }];
  someText(past.runId, `${path}.runId`);
  const loaded = await naming(path, () => loadRun(past.store as Store, past.runId));
  if (!loaded) throw new TypeError(`${path}: The store has no run ${describe(past.runId)}.`);
  return [{ log: loaded.checked.log, isAsRun: true }];
}

/** Among thousands, an error must say which one it is about. */
async function naming<Read>(path: string, read: () => Read | Promise<Read>): Promise<Read> {
  try {
    return await read();
  } catch (error) {
    throw new TypeError(`${path}: ${messageOf(error)}`, { cause: error });
  }
}

/** A team's recording holds its members' runs too, which are not under the lead's policy. */
function ownTraces(traces: Trace[], agent: string): Trace[] {
  const agents = [...new Set(traces.map((trace) => trace.agent))];
  if (agents.length === 1) return traces;
  if (agents.includes(agent)) return traces.filter((trace) => trace.agent === agent);
  throw new Error(`The recording has no run of "${agent}". It has runs of: ${agents.join(', ') || 'nobody'}.`);
}

/** A thread's run holds the messages of the run before it, but only that run's own steps say how its calls went. */
function joined(traces: Trace[]): Trace[] {
  const conversations: Trace[] = [];
  for (const trace of traces) {
    const at = conversations.findLastIndex((before) => goesOnFrom(before, trace));
    if (at === -1) conversations.push(trace);
    else conversations[at] = { ...trace, steps: [...(conversations[at] as Trace).steps, ...trace.steps] };
  }
  return conversations;
}

/** Each run has a system prompt of its own. */
const saidIn = memoized(({ messages }: Trace) => messages.filter(({ role }) => role !== 'system'));

function goesOnFrom(before: Trace, after: Trace): boolean {
  const [first, second] = [saidIn(before), saidIn(after)];
  return first.length < second.length && first.every((message, at) => isSameJson(message, second[at]));
}

export function logOf(given: readonly unknown[], path: string, reading: Reading, trace?: Trace): LogEntry[] {
  const missing = missingResults(given);
  const messages = readHistory([...given, ...missing], path).slice(0, given.length);
  let calls: readonly MessageToolCall[] = [];
  return messages.map((message, at): LogEntry => {
    refuseForeignCalls(message, `${path}[${at}]`);
    if (message.role === 'user') return { type: isNote(message.content, reading) ? 'note' : 'prompt', message };
    if (message.role === 'assistant') {
      calls = message.tool_calls ?? [];
      return { type: 'reply', message };
    }
    if (message.role !== 'tool') return { type: 'history', message };
    // Ids may repeat from reply to reply, so only the latest reply's count.
    const { id, function: written } = calls.find((call) => call.id === message.tool_call_id) as MessageToolCall;
    const call = { id, name: written.name, args: argsIn(written.arguments) ?? {} };
    const output = message.content;
    const told = trace?.steps.findLast((step) => step.type === 'toolResult' && step.id === id);
    const isError = told?.type === 'toolResult' ? told.isError : hasFailed(output, call, reading);
    return resultEntry(call, { output, isError }, !(isError && NEVER_RAN.test(output)));
  });
}

/** A call's arguments as the loop reads them, unless it would refuse them. */
export function argsIn(text: string): Fields | undefined {
  const read = readArguments(text);
  return 'args' in read ? read.args : undefined;
}

function hasFailed(output: string, { name, args }: { name: string; args: Fields }, { isError }: Reading): boolean {
  // A member's failure begins with its own name, and not with that of the tool that reached it.
  const subject = [name, args.agent].find((each) => typeof each === 'string' && output.startsWith(`${each} `));
  const isOfSubject = typeof subject === 'string' && FAILED.test(output.slice(subject.length + 1));
  const isOurs = isOfSubject || NEVER_RAN.test(output) || WAS_LOST.test(output);
  if (isOurs || !isError) return isOurs;
  const said: unknown = isError(output, { name, args });
  expecting('true or false', (value) => typeof value === 'boolean')(said, 'What isError returns');
  return said as boolean;
}

function isNote(content: unknown, { instructions }: Reading): boolean {
  if (typeof content !== 'string') return false;
  return NOTE.test(content) || [GO_ON, CALL_FOR_REAL, ...instructions].some((text) => content.startsWith(text));
}

/** A conversation may have been kept before its last calls had ended. */
function missingResults(messages: readonly unknown[]): Message[] {
  const at = messages.findLastIndex((message) => !isRecord(message) || message.role !== 'tool');
  const { tool_calls: calls } = (messages[at] ?? {}) as Fields;
  const answered = messages.slice(at + 1).map((message) => (message as Fields).tool_call_id);
  return (Array.isArray(calls) ? calls : [])
    .filter((call) => isRecord(call) && !answered.includes(call.id))
    .map(({ id }: MessageToolCall) => ({ role: 'tool', tool_call_id: id, content: '' }));
}

/** Calls in another format would go unseen, and the conversation would pass. */
function refuseForeignCalls(message: Message, path: string): void {
  const { content_parts: parts = [] } = message as { content_parts?: Fields[] };
  const call = parts.find(({ type }) => type === 'tool_use' || type === 'tool-call');
  if (!call) return;
  throw new TypeError(`${path} has a "${call.type as string}" part; give its calls as Chat Completions' tool_calls.`);
}
