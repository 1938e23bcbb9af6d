// Version 1 of the checkpoint and of a stored run's entries. Users hold these, so they are read for ever.
import type { ToolCallRecord } from '../domain/outcome.js';
import { aResult, type ToolResult } from '../domain/tool-result.js';
import { anObject, aString, listOf } from '../internal/check.js';
import { type Fields, isRecord } from '../internal/json.js';
import { type LogEntry, resultEntry } from '../transcript/log.js';
import type { Message, UserMessage } from '../transcript/message.js';
import { readMessage } from '../transcript/read-message.js';
import { type Patch, patched } from './patch.js';

interface CheckpointV1 {
  runId: string;
  messages: Message[];
  /** The records of this run's calls, which are those of the last tool messages. */
  toolCalls: ToolCallRecord[];
  /** All calls of the last message, while any of them is open. */
  calls: { id: string; name: string; progress: string; args: Fields; result: ToolResult; grants?: unknown[] }[];
  spent: Fields;
  text: string;
  failedCallIds: string[];
}

// Version 1 kept neither who wrote a message nor whether a tool ran, so both are read off its fixed wordings.
export const NOTE: RegExp = /^(Your work did not verify\.|The background job ")/;
export const NEVER_RAN: RegExp =
  /^(denied: |The call was not run|The call did not go ahead|The call of .* could not be checked|Invalid arguments for |Unknown tool |The arguments |No agent was started)/;

/** The same run at version 2, yet to be checked. */
export function fromVersion1(value: Fields): Fields {
  for (const list of ['messages', 'toolCalls', 'calls']) listOf(anObject)(value[list], `checkpoint.${list}`);
  anObject(value.spent, 'checkpoint.spent');
  aString(value.text, 'checkpoint.text');
  const old = value as unknown as CheckpointV1;
  const { messages, toolCalls: _, calls, spent, text: __, failedCallIds: ___, ...kept } = old;
  const last = messages.at(-1);
  const written = (last?.role === 'assistant' && last.tool_calls) || [];
  const log = logOf(old);
  const open: Fields = {};
  for (const [index, call] of calls.entries()) {
    if (written[index]?.id !== call.id)
      throw new TypeError(`checkpoint.calls[${index}] does not match the last reply.`);
    if (call.progress === 'finished') log.push(entryOf(call, call.result));
    else open[index] = { asked: (call.grants?.length ?? 0) + Number(isAsking(call)), ...call };
  }
  const hasFinalReply = last?.role === 'assistant' && calls.length === 0;
  const added = { members: 0, memberTurns: 0, callsAsText: 0, jobs: [], inbox: [], hasFinalReply };
  return { ...added, ...kept, ...spent, version: 2, log, calls: open };
}

function isAsking({ progress, member }: { progress: string; member?: unknown }): boolean {
  return progress === 'suspended' && !member;
}

function logOf({ runId, messages, toolCalls }: CheckpointV1): LogEntry[] {
  const toolsAt = messages.flatMap(({ role }, at) => (role === 'tool' ? [at] : []));
  if (toolCalls.length > toolsAt.length) throw new TypeError('checkpoint.toolCalls has more calls than its messages.');
  const before = messages.slice(0, toolsAt[toolsAt.length - toolCalls.length]);
  const asked = before.findLastIndex(({ role, content }) => role === 'user' && !NOTE.test(content as string));
  // A run's own tool messages all follow its prompt, and its history's all come before.
  const lastForeign = toolsAt[toolsAt.length - toolCalls.length - 1] ?? -1;
  const start = asked > lastForeign ? asked : before.findIndex(({ role }, at) => role === 'user' && at > lastForeign);
  if (start === -1) throw new TypeError('checkpoint.messages holds no prompt.');
  let results = 0;
  return messages.flatMap((message, at): LogEntry[] => {
    if (at < start) return [{ type: 'history', message: readMessage(message, `checkpoint.messages[${at}]`) }];
    if (at === start)
      return [
        { type: 'run', runId },
        { type: 'prompt', message: message as UserMessage },
      ];
    if (message.role === 'assistant') return [{ type: 'reply', message }];
    if (message.role !== 'tool') return [{ type: 'note', message: message as UserMessage }];
    const { name, args, ...result } = toolCalls[results++] as ToolCallRecord;
    return [entryOf({ id: message.tool_call_id, name, args }, result)];
  });
}

function entryOf(call: { id: string; name: string; args: Fields }, result: ToolResult): LogEntry {
  aResult(result, `The result of "${call.id}"`);
  return resultEntry(call, result, !(result.isError && NEVER_RAN.test(result.output)));
}

const LISTS = ['messages', 'calls', 'toolCalls', 'failedCallIds', 'jobs'];

/** Applies an entry of version 1 to the checkpoint so far, in place. It throws for one that does not fit. */
export function applyVersion1(run: Fields, { set, lists, members = {} }: Fields): Fields {
  if (!isRecord(set) || !isRecord(lists)) throw new TypeError('The entry does not fit.');
  const next = { ...run, ...set };
  for (const name of LISTS) {
    next[name] = run[name] ?? [];
    if (lists[name] !== undefined) changeList(next[name] as unknown[], lists[name] as Fields);
  }
  const calls = next.calls as unknown[];
  for (const [at, patch] of Object.entries(members as Record<number, Patch>)) calls[+at] = patched(calls[+at], patch);
  return next;
}

function changeList(list: unknown[], { items, length }: Fields): void {
  for (const [at, item] of Object.entries(items as Fields)) {
    if (!/^\d+$/.test(at) || Number(at) > list.length) throw new TypeError('The entry does not fit.');
    list[Number(at)] = item;
  }
  if (typeof length !== 'number' || length > list.length) throw new TypeError('The entry does not fit.');
  list.length = length;
}
