import type { CacheControlEphemeral, Tool } from '@anthropic-ai/sdk/resources/messages';
import { type Fields, fieldsOf, isRecord } from '../../internal/json.js';
import { type AssistantMessage, isSystem, type ToolChoice, type ToolDeclaration } from '../../transcript/message.js';
import { tokenCount } from '../../transcript/reply.js';
import type { ReaderOptions } from '../protocol.js';
import type { ModelRequest } from '../provider.js';
import { type Block, isThinking, textBlocks, toTurns } from './history.js';
import type { Layout } from './layout.js';
import { claudeVersion } from './models.js';
import { type MessagesNative, nativeOf } from './native.js';
import { bindingOf, type Conversation, staleThinking } from './thinking.js';

const DEFAULT_MAX_TOKENS = 16_384;
/** For a model that decides how long it thinks, since thinking counts too. Each such Claude can write this many. */
const THINKING_MAX_TOKENS = 64_000;
/** Anthropic's SDK expects a longer reply to outlast a silent connection. */
const MAX_UNSTREAMED_TOKENS = 21_333;
/** What is left for the answer when a thinking budget is spent in full. */
const ANSWER_TOKENS = 8192;
const MAX_BREAKPOINTS = 4;
const EPHEMERAL: CacheControlEphemeral = { type: 'ephemeral' };

export function messagesBody(request: ModelRequest, requestParams: Fields = {}): Fields {
  const { cache_control = EPHEMERAL, system: _, tool_choice, ...params } = requestParams;
  const conversation = conversationOf(request, requestParams);
  const { model, system, tools, messages, failed } = conversation;
  const turns = toTurns(messages, failed, staleThinking(conversation));
  const maxTokens = maxTokensOf(model, requestParams);
  // Only a stream shows that a model which thinks for minutes is still at work.
  const stream =
    request.stream || (claudeVersion(model) !== undefined && tokenCount(maxTokens) > MAX_UNSTREAMED_TOKENS);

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
    max_tokens: maxTokens,
    ...(system.length > 0 && { system }),
    messages: turns,
    ...(tools.length > 0 && { tools, tool_choice: request.toolChoice ? choiceOf(request.toolChoice) : tool_choice }),
    ...(stream && { stream }),
  };
}

/** What a later request needs of this one and its reply, or undefined if the message says it all. */
export function nativeFor(
  reply: AssistantMessage,
  layout: Layout | undefined,
  { request, requestParams = {} }: ReaderOptions,
): MessagesNative | undefined {
  const { messages, failedCallIds } = request;
  const failed = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap((message) =>
      message.role === 'tool' && failedCallIds.includes(message.tool_call_id) ? message.tool_call_id : [],
    );
  if (!layout && failed.length === 0) return undefined;
  return {
    version: 2,
    layout: layout ?? [],
    failed: failed.length > 0 ? failed : undefined,
    binding: layout?.some(isThinking) ? bindingOf(reply, conversationOf(request, requestParams)) : undefined,
  };
}

function conversationOf({ model, messages, tools, failedCallIds }: ModelRequest, requestParams: Fields): Conversation {
  const firstTurn = messages.findIndex((message) => !isSystem(message));
  const opening = firstTurn === -1 ? messages : messages.slice(0, firstTurn);
  return {
    model,
    system: [
      ...systemBlocks(requestParams.system),
      ...opening.filter(isSystem).flatMap(({ content }) => textBlocks(content)),
    ],
    tools: tools.map(toTool),
    messages: messages.slice(opening.length),
    failed: new Set([...failedCallIds, ...messages.flatMap((message) => nativeOf(message).failed ?? [])]),
  };
}

function choiceOf(choice: ToolChoice): Fields {
  return typeof choice === 'object' ? { type: 'tool', ...choice } : { type: choice === 'required' ? 'any' : choice };
}

function systemBlocks(system: unknown): Block[] {
  if (typeof system === 'string') return textBlocks(system);
  return Array.isArray(system) ? system.filter(isRecord).map((block) => ({ ...block })) : [];
}

function toTool({ function: { name, description, parameters } }: ToolDeclaration): Tool {
  return { name, description, input_schema: { ...parameters, type: 'object' } };
}

export function maxTokensOf(model: string, { max_tokens, thinking }: Fields = {}): unknown {
  return max_tokens ?? defaultMaxTokens(model, thinking);
}

function defaultMaxTokens(model: string, thinking: unknown): number {
  const { type, budget_tokens: budget } = fieldsOf(thinking);
  const version = claudeVersion(model) ?? 0;
  const thinksFreely = type === undefined ? version >= 5 : type === 'adaptive' && version >= 4.5;
  return thinksFreely ? THINKING_MAX_TOKENS : Math.max(DEFAULT_MAX_TOKENS, tokenCount(budget) + ANSWER_TOKENS);
}
