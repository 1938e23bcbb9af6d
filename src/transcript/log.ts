import type { ToolCallRecord } from '../domain/outcome.js';
import type { ToolResult } from '../domain/tool-result.js';
import { defined, type Fields } from '../internal/json.js';
import {
  type AssistantMessage,
  isSystem,
  type Message,
  type SystemMessage,
  type ToolMessage,
  type UserMessage,
} from './message.js';
import { toContentPart } from './prompt.js';
import type { Compaction } from './view.js';

/** One thing that happened. The log is a list of these, and only grows. */
export type LogEntry =
  // Given by the caller, so nothing is known of it but the message.
  | { type: 'history'; message: Message }
  // A run begins. A thread's log holds many.
  | { type: 'run'; runId: string }
  // Takes the place of any earlier system prompt.
  | { type: 'system'; message: SystemMessage }
  // What a person said, and their name for it.
  | { type: 'prompt'; message: UserMessage; id?: string }
  // What the loop told the model. `rule` is set on the instructions of that rule's phase.
  | { type: 'note'; message: UserMessage; rule?: string; isVerdict?: boolean }
  | ReplyEntry
  // The view was shortened.
  | ({ type: 'compaction' } & Compaction)
  | ResultEntry;

export interface ReplyEntry {
  type: 'reply';
  message: AssistantMessage;
  /** It has no calls and yet is no final reply: it was cut off or filtered, or is a call written as text. */
  isUnfinished?: boolean;
}

/** A call's one result. Results are logged as they come, which need not be the order of their calls. */
export interface ResultEntry extends Omit<ToolResult, 'output' | 'parts'> {
  type: 'result';
  /** Its content is the output. */
  message: ToolMessage;
  name: string;
  args: Fields;
  /** Whether the tool was started, and so may have had an effect. */
  ran: boolean;
}

/** The log, and what is read off it so often that it is kept up to date beside it. */
export interface Transcript {
  log: LogEntry[];
  /** The log's messages. A reply's results join them together, in the order of its calls. */
  messages: Message[];
  /** The calls of this run whose results are among the messages. */
  toolCalls: ToolCallRecord[];
  failedCallIds: string[];
  /** The last text that the model wrote in this run. */
  text: string;
  /** The latest compaction. */
  compaction?: Compaction;
}

/** The latest reply while some of its calls have no result, and the results that the others have. */
export interface OpenReply {
  message: AssistantMessage;
  results: Map<string, ResultEntry>;
}

/** Reads a whole log, as when a run begins or is restored. It throws for entries that are out of order. */
export function readLog(log: LogEntry[]): { transcript: Transcript; open?: OpenReply } {
  const transcript: Transcript = { log, messages: [], toolCalls: [], failedCallIds: [], text: '' };
  const { messages } = transcript;
  let open: OpenReply | undefined;
  for (const entry of log) {
    if (entry.type === 'result') {
      open = afterResult(transcript, open, entry);
    } else if (open) {
      throw new TypeError(`the log has no result for a call of the reply before its ${entry.type} entry.`);
    } else if (entry.type === 'run') {
      Object.assign(transcript, { toolCalls: [], text: '' });
    } else if (entry.type === 'compaction') {
      transcript.compaction = fitting(entry, messages);
    } else if (entry.type === 'system') {
      messages.splice(0, isSystem(messages[0]) ? 1 : 0, entry.message);
    } else {
      messages.push(entry.message);
      if (entry.type !== 'reply') continue;
      transcript.text = entry.message.content ?? transcript.text;
      if (entry.message.tool_calls) open = { message: entry.message, results: new Map() };
    }
  }
  return { transcript, open };
}

function fitting(compaction: Compaction, messages: Message[]): Compaction {
  const { from, hiddenBefore, kept, length } = compaction;
  const start = isSystem(messages[0]) ? 1 : 0;
  const isInside = from <= hiddenBefore && hiddenBefore <= length && kept.every((at) => at < length);
  if (isInside && start + length === messages.length && messages[start + from]?.role !== 'tool') return compaction;
  throw new TypeError("the log's compaction does not fit the messages before it.");
}

function afterResult(transcript: Transcript, open: OpenReply | undefined, entry: ResultEntry): OpenReply | undefined {
  const id = entry.message.tool_call_id;
  const calls = open?.message.tool_calls ?? [];
  if (!open || open.results.has(id) || !calls.some((call) => call.id === id)) {
    throw new TypeError(`the log's result for "${id}" answers no open call.`);
  }
  if (open.results.set(id, entry).size < calls.length) return open;
  for (const call of calls) {
    const result = open.results.get(call.id) as ResultEntry;
    transcript.messages.push(result.message);
    transcript.toolCalls.push(recordOf(result));
    if (result.isError) transcript.failedCallIds.push(call.id);
  }
  return undefined;
}

/** Adds an entry whose message follows all that are there. */
export function appended(
  { log, messages }: Transcript,
  entry: Extract<LogEntry, { type: 'prompt' | 'note' | 'reply' }>,
): Pick<Transcript, 'log' | 'messages'> {
  return { log: log.concat([entry]), messages: messages.concat([entry.message]) };
}

/** Moves the last entries of the log, which are the results of these calls, into the messages. */
export function withResults(transcript: Transcript, calls: readonly { id: string }[]): Partial<Transcript> {
  const { log, messages, toolCalls, failedCallIds } = transcript;
  const logged = log.slice(log.length - calls.length) as ResultEntry[];
  const byId = new Map(logged.map((entry) => [entry.message.tool_call_id, entry]));
  const results = calls.map(({ id }) => byId.get(id) as ResultEntry);
  const failed = results.filter(({ isError }) => isError).map(({ message }) => message.tool_call_id);
  return {
    messages: messages.concat(results.map(({ message }) => message)),
    toolCalls: toolCalls.concat(results.map(recordOf)),
    failedCallIds: failed.length > 0 ? failedCallIds.concat(failed) : failedCallIds,
  };
}

export function resultEntry(
  { id, name, args }: { id: string; name: string; args: Fields },
  { output, parts, ...rest }: ToolResult,
  ran: boolean,
): ResultEntry {
  const message: ToolMessage = { role: 'tool', tool_call_id: id, content: output };
  if (parts) message.parts = parts.map(toContentPart);
  return { type: 'result', message, name, args, ran, ...rest };
}

export function resultOf({ message, isError, metadata }: ResultEntry): ToolResult {
  return defined({ output: message.content, isError, metadata });
}

export function recordOf(entry: ResultEntry): ToolCallRecord {
  return { name: entry.name, args: entry.args, ...resultOf(entry) };
}
