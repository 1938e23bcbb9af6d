import type { LanguageModelV4GenerateResult, LanguageModelV4Usage } from '@ai-sdk/provider';
import { type Ending, kindOf } from '../../providers/chat/ending.js';
import { brokenReply, overflowDuringReply } from '../../providers/server-error.js';
import type { MessageToolCall } from '../../transcript/message.js';
import { type ModelReply, toUsage, type Usage } from '../../transcript/reply.js';
import { layoutOf } from './layout.js';

const KINDS: Record<string, Ending['kind']> = {
  stop: 'stop',
  'tool-calls': 'stop',
  length: 'length',
  'content-filter': 'contentFilter',
  error: 'failure',
  interrupted: 'failure',
};

export function toReply(result: LanguageModelV4GenerateResult, signer: string): ModelReply {
  const { unified, raw } = result.finishReason;
  const usage = usageOf(result.usage);
  const kind = endingOf(result);
  if (kind === 'failure') {
    throw brokenReply(`the model could not finish its reply (${raw ?? unified})`, 'broken_reply', usage);
  }
  if (raw === 'model_context_window_exceeded') throw overflowDuringReply(usage);
  // A call that the provider has run itself must not run here too.
  const content = result.content.filter((part) => !(part.type === 'tool-call' && part.providerExecuted));
  const textOf = (type: 'text' | 'reasoning'): string =>
    content.map((part) => (part.type === type ? part.text : '')).join('');
  const calls = content.flatMap((part): MessageToolCall[] =>
    part.type === 'tool-call'
      ? [{ id: part.toolCallId, type: 'function', function: { name: part.toolName, arguments: part.input } }]
      : [],
  );
  return {
    message: { role: 'assistant', content: textOf('text') || null, tool_calls: calls },
    finishReason: kind,
    detail: kind === 'contentFilter' ? raw : undefined,
    reasoning: textOf('reasoning') || undefined,
    usage,
    native: layoutOf(content, signer),
  };
}

/** As in the built-in styles, a word that is not known to mean success must not end in `done`. */
function endingOf({ finishReason: { unified, raw }, content }: LanguageModelV4GenerateResult): Ending['kind'] {
  // Anthropic's package says "stop" for a reply that the server has only paused.
  if (raw === 'pause_turn') return 'failure';
  if (unified === 'tool-calls' && !content.some(({ type }) => type === 'tool-call')) return 'failure';
  // A package says "other" for any word of the server's that it does not know, and where the server gave none.
  return KINDS[unified] ?? (raw ? (kindOf(raw) ?? 'failure') : 'stop');
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV4Usage): Usage {
  return toUsage(inputTokens.total, outputTokens.total, undefined, {
    cachedTokens: inputTokens.cacheRead,
    cacheWriteTokens: inputTokens.cacheWrite,
    reasoningTokens: outputTokens.reasoning,
  });
}
