import type { TextBlockParam, ToolResultBlockParam, ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { isRecord } from '../../internal/json.js';
import { memoized } from '../../internal/memoized.js';
import {
  type AssistantMessage,
  argumentsOf,
  legalName,
  type Message,
  type ToolMessage,
  type UserMessage,
} from '../../transcript/message.js';
import { partsOfResult } from '../../transcript/read-message.js';
import { apartFromResult } from '../tool-parts.js';
import { attachmentBlock } from './attachments.js';
import { arrange } from './layout.js';
import { nativeOf } from './native.js';

/** Stands where the API demands text and the history has none. */
const EMPTY = '(empty)';

export interface Block {
  type?: unknown;
  id?: unknown;
  cache_control?: unknown;
}

export interface Turn {
  role: 'user' | 'assistant';
  content: Block[];
}

/** Translates a history, whatever style made it, into turns that alternate and begin with the user's. */
export function toTurns(messages: readonly Message[], failed: ReadonlySet<string>, stale: ReadonlySet<Block>): Turn[] {
  const ids = new CallIds();
  const turns: Turn[] = [{ role: 'user', content: [] }];
  const add = (role: Turn['role'], content: Block[]): void => {
    const last = turns.at(-1);
    if (last?.role === role) for (const block of content) last.content.push(block);
    else if (role === 'user' || content.length > 0) turns.push({ role, content });
  };
  const isValid = (block: Block): boolean => !stale.has(block);
  const withLegalId = (block: Block): Block =>
    block.type === 'tool_use' ? { ...block, id: ids.open(block.id as string) } : block;
  for (const message of messages) {
    if (message.role === 'assistant') add('assistant', assistantBlocks(message).filter(isValid).map(withLegalId));
    else if (message.role === 'tool') add('user', resultBlocks(message, ids.close(message.tool_call_id), failed));
    else add('user', userBlocks(message.content));
  }
  return turns.map(({ role, content }) => ({
    role,
    content: content.length > 0 ? resultsFirst(content) : textBlocks(EMPTY),
  }));
}

/** The API refuses a text block that is blank. */
export function textBlocks(text: string): Block[] {
  return text.trim() === '' ? [] : [{ type: 'text', text } satisfies TextBlockParam as Block];
}

function userBlocks(content: UserMessage['content']): Block[] {
  if (typeof content === 'string') return textBlocks(content);
  return content.flatMap((part) => (part.type === 'text' ? textBlocks(part.text) : [attachmentBlock(part)]));
}

/** The blocks of a reply, with the ids that the transcript has. Each request repeats every reply, so each is parsed once. */
export const assistantBlocks: (message: AssistantMessage) => readonly Block[] = memoized(translateReply);

function translateReply(message: AssistantMessage): Block[] {
  const { content, tool_calls = [] } = message;
  const calls = tool_calls.map(
    (call): ToolUseBlockParam => ({
      type: 'tool_use',
      id: call.id,
      name: legalName(call.function.name),
      input: argumentsOf(call),
    }),
  );
  const blocks = arrange(nativeOf(message).layout, content ?? '', calls).flatMap((item): Block[] =>
    typeof item === 'string' ? textBlocks(item) : [item],
  );
  // A turn may not end in thinking, as one does that was cut off.
  return blocks.slice(0, blocks.findLastIndex((block) => !isThinking(block)) + 1);
}

export function isThinking(block: unknown): boolean {
  return isRecord(block) && (block.type === 'thinking' || block.type === 'redacted_thinking');
}

function resultBlocks(message: ToolMessage, id: string, failed: ReadonlySet<string>): Block[] {
  const isError = failed.has(message.tool_call_id);
  const parts = partsOfResult(message);
  // The API refuses an error result that holds anything but text.
  const apart = isError && parts ? parts.filter(({ type }) => type !== 'text') : [];
  const said = parts ? userBlocks(parts.filter((part) => !apart.includes(part))) : message.content;
  const isBlank = (typeof said === 'string' ? said.trim() : said).length === 0;
  const result: ToolResultBlockParam = {
    type: 'tool_result',
    tool_use_id: id,
    content: isBlank ? undefined : (said as ToolResultBlockParam['content']),
  };
  if (!isError) return [result];
  const error: ToolResultBlockParam = { ...result, content: result.content ?? EMPTY, is_error: true };
  return apart.length > 0 ? [error, ...userBlocks(apartFromResult(id, apart))] : [error];
}

function resultsFirst(blocks: Block[]): Block[] {
  const isResult = ({ type }: Block): boolean => type === 'tool_result';
  return [...blocks.filter(isResult), ...blocks.filter((block) => !isResult(block))];
}

/** Makes ids legal and unique. An id depends only on what precedes it, so a longer history keeps its cached prefix. */
class CallIds {
  readonly #taken = new Set<string>();
  readonly #unanswered = new Map<string, string[]>();

  open(original: string): string {
    const legal = original.replace(/[^\w-]/g, '_') || 'call';
    let id = legal;
    for (let n = this.#taken.size; this.#taken.has(id); n++) id = `${legal}_${n}`;
    this.#taken.add(id);
    this.#unanswered.set(original, [...(this.#unanswered.get(original) ?? []), id]);
    return id;
  }

  close(original: string): string {
    return this.#unanswered.get(original)?.shift() ?? original;
  }
}
