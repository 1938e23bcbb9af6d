import { type Fields, fieldsOf, isRecord } from '../internal/json.js';

const MAX_BREAKPOINTS = 4;
const ID = /^[\w-]+$/;

/** Why a strict Messages server would refuse this body, or `undefined` if it would accept it. */
export function messagesFault(body: Fields): string | undefined {
  const { messages, max_tokens: maxTokens, thinking } = body;
  if (!Array.isArray(messages) || messages.length === 0) return 'messages is not a list with at least one message';
  if (typeof maxTokens !== 'number') return 'max_tokens is missing';
  if (isRecord(thinking) && Number(thinking.budget_tokens) >= maxTokens)
    return 'max_tokens is within the thinking budget';
  const turns = messages.map(fieldsOf);
  if (blocksOf(body.system).some(isBlankText)) return 'system has blank text';
  const marked = [body, ...[body.tools, body.system, ...turns.map(({ content }) => content)].flatMap(blocksOf)];
  if (marked.filter((block) => block.cache_control).length > MAX_BREAKPOINTS) return 'it has over 4 cache breakpoints';
  return turnsFault(turns);
}

function turnsFault(turns: Fields[]): string | undefined {
  const seen = new Set<unknown>();
  const open = new Set<unknown>();
  for (const [index, { role, content }] of turns.entries()) {
    const at = `messages[${index}]`;
    if (role !== 'user' && role !== 'assistant') return `${at} has no known role`;
    const blocks = blocksOf(content);
    if (blocks.length === 0) return `${at} is an empty ${role} message`;
    const isAnswering = open.size > 0;
    for (const block of blocks) {
      if (block.type === 'tool_result') {
        if (role !== 'user' || !open.delete(block.tool_use_id))
          return `${at} has a tool result that answers no open call`;
      } else if (isAnswering && open.size > 0) break;
      const fault = blockFault(block, seen);
      if (fault) return `${at} ${fault}`;
      if (block.type === 'tool_use') for (const ids of [seen, open]) ids.add(block.id);
    }
    if (isAnswering && open.size > 0) break;
  }
  return open.size > 0 ? `the call ${JSON.stringify([...open][0])} has no result` : undefined;
}

function blockFault(block: Fields, seenIds: Set<unknown>): string | undefined {
  if (isBlankText(block)) return 'has blank text';
  if (block.type === 'thinking' && typeof block.signature !== 'string') return 'has thinking without a signature';
  if (String(block.type).endsWith('thinking') && block.cache_control) return 'has a cache breakpoint on thinking';
  if (block.type === 'tool_result' && block.is_error && !block.content) return 'has an error result without content';
  if (block.type !== 'tool_use') return undefined;
  if (typeof block.id !== 'string' || !ID.test(block.id)) return `has a call id that does not match ${ID}`;
  if (seenIds.has(block.id)) return 'has a call id that is repeated';
  if (!block.name) return 'has a call without a name';
  return isRecord(block.input) ? undefined : 'has a call whose input is not an object';
}

function blocksOf(content: unknown): Fields[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return Array.isArray(content) ? content.filter(isRecord) : [];
}

function isBlankText({ type, text }: Fields): boolean {
  return type === 'text' && (typeof text !== 'string' || text.trim() === '');
}
