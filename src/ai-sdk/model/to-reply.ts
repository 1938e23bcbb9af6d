import type { LanguageModelV4GenerateResult, LanguageModelV4Usage } from '@ai-sdk/provider';
import { brokenReply, overflowDuringReply } from '../../providers/server-error.js';
import type { MessageToolCall } from '../../transcript/message.js';
import { type ModelReply, toUsage, type Usage } from '../../transcript/reply.js';
import { layoutOf } from './layout.js';

export function toReply(result: LanguageModelV4GenerateResult, signer: string): ModelReply {
  const { unified, raw } = result.finishReason;
  const usage = usageOf(result.usage);
  if (unified === 'error' || unified === 'interrupted') {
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
    finishReason: unified === 'length' ? unified : unified === 'content-filter' ? 'contentFilter' : 'stop',
    detail: unified === 'content-filter' ? raw : undefined,
    reasoning: textOf('reasoning') || undefined,
    usage,
    native: layoutOf(content, signer),
  };
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV4Usage): Usage {
  return toUsage(inputTokens.total, outputTokens.total, undefined, {
    cachedTokens: inputTokens.cacheRead,
    cacheWriteTokens: inputTokens.cacheWrite,
    reasoningTokens: outputTokens.reasoning,
  });
}
