import type { TextBlockParam, ToolResultBlockParam, ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { isRecord, tryParse } from '../../internal/json.js';
import type { AssistantMessage, Message, ToolMessage, UserMessage } from '../../transcript/message.js';
import { attachmentBlock } from './attachments.js';
import { arrange, type Layout } from './layout.js';

/** Stands where the API demands text and the history has none. */
const EMPTY = '(empty)';

export interface Block {
  type?: unknown;
  cache_control?: unknown;
}

export interface Turn {
  role: 'user' | 'assistant';
  content: Block[];
}

/** Translates a history, whatever style made it, into turns that alternate and begin with the user's. */
export function toTurns(messages: readonly Message[], failedCallIds: readonly string[]): Turn[] {
  const ids = new CallIds();
  const failed = new Set(failedCallIds);
  const turns: Turn[] = [{ role: 'user', content: [] }];
  const add = (role: Turn['role'], content: Block[]): void => {
    const last = turns.at(-1);
    if (last?.role === role) for (const block of content) last.content.push(block);
    else if (role === 'user' || content.length > 0) turns.push({ role, content });
  };
  for (const message of messages) {
    if (message.role === 'assistant') add('assistant', assistantBlocks(message, ids));
    else if (message.role === 'tool') add('user', [resultBlock(message, ids, failed)]);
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

function assistantBlocks({ content, tool_calls = [], native }: AssistantMessage, ids: CallIds): Block[] {
  const calls = tool_calls.map(({ id, function: { name, arguments: text } }): ToolUseBlockParam => {
    const input = tryParse(text);
    return { type: 'tool_use', id: ids.open(id), name, input: isRecord(input) ? input : {} };
  });
  const layout = Array.isArray(native?.data) ? (native.data as Layout) : [];
  const blocks = arrange(layout, content ?? '', calls).flatMap((item): Block[] =>
    typeof item === 'string' ? textBlocks(item) : [item],
  );
  // A turn may not end in thinking, as one does that was cut off.
  return blocks.slice(0, blocks.findLastIndex(({ type }) => type !== 'thinking' && type !== 'redacted_thinking') + 1);
}

function resultBlock(
  { tool_call_id: id, content }: ToolMessage,
  ids: CallIds,
  failed: Set<string>,
): ToolResultBlockParam {
  const head = { type: 'tool_result', tool_use_id: ids.close(id) } as const;
  const said = content.trim() === '' ? undefined : content;
  return failed.has(id) ? { ...head, content: said ?? EMPTY, is_error: true } : { ...head, content: said };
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
