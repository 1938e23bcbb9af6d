import type { CacheControlEphemeral, Tool } from '@anthropic-ai/sdk/resources/messages';
import { type Fields, isRecord } from '../../internal/json.js';
import { isSystem, type ToolDeclaration } from '../../transcript/message.js';
import { tokenCount } from '../../transcript/reply.js';
import type { ModelRequest } from '../provider.js';
import { type Block, textBlocks, toTurns } from './history.js';

const DEFAULT_MAX_TOKENS = 16_384;
/** What is left for the answer when a thinking budget is spent in full. */
const ANSWER_TOKENS = 8192;
const MAX_BREAKPOINTS = 4;
const EPHEMERAL: CacheControlEphemeral = { type: 'ephemeral' };

export function messagesBody(request: ModelRequest, requestParams: Fields = {}): Fields {
  const { model, messages, failedCallIds, stream } = request;
  const { cache_control = EPHEMERAL, system: ownSystem, tool_choice, max_tokens, ...params } = requestParams;
  const firstTurn = messages.findIndex((message) => !isSystem(message));
  const opening = firstTurn === -1 ? messages : messages.slice(0, firstTurn);
  const system = [
    ...systemBlocks(ownSystem),
    ...opening.filter(isSystem).flatMap(({ content }) => textBlocks(content)),
  ];
  const turns = toTurns(messages.slice(opening.length), failedCallIds);
  const tools = request.tools.map(toTool);

  if (cache_control) {
    // The turn before the last is where the previous request wrote, and the API looks only 20 blocks back for that.
    const [last, previous] = turns.filter(({ role }) => role === 'user').reverse();
    const ends = [last?.content, system, previous?.content, tools].flatMap((blocks) => blocks?.at(-1) ?? []);
    const free = Math.max(0, MAX_BREAKPOINTS - system.filter((block) => block.cache_control).length);
    for (const block of ends.filter((end) => !end.cache_control).slice(0, free)) block.cache_control = cache_control;
  }
  return {
    ...params,
    model,
    max_tokens: max_tokens ?? defaultMaxTokens(params.thinking),
    ...(system.length > 0 && { system }),
    messages: turns,
    ...(tools.length > 0 && { tools, tool_choice }),
    ...(stream && { stream }),
  };
}

function systemBlocks(system: unknown): Block[] {
  if (typeof system === 'string') return textBlocks(system);
  return Array.isArray(system) ? system.filter(isRecord).map((block) => ({ ...block })) : [];
}

function toTool({ function: { name, description, parameters } }: ToolDeclaration): Tool {
  return { name, description, input_schema: { ...parameters, type: 'object' } };
}

function defaultMaxTokens(thinking: unknown): number {
  const budget = isRecord(thinking) ? tokenCount(thinking.budget_tokens) : 0;
  return Math.max(DEFAULT_MAX_TOKENS, budget + ANSWER_TOKENS);
}
