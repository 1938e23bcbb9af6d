import { aCount, anAmount, exactly, optional, someText } from '../../internal/check.js';
import { NO_USAGE, type Usage } from '../../transcript/reply.js';
import type { ContextPart, LoopContext } from '../context.js';

export interface ModelContext {
  model: string;
  stream: boolean;
  usage: Usage;
  turns: number;
  turnsThisAttempt: number;
  /** Replies in a row whose tool calls met the output limit. */
  cutOffs: number;
  /** Replies in a row that wrote a call out as text. */
  callsAsText: number;
  /** Failures of the current model call. */
  retries: number;
  backoffMs: number;
}

/** The model that is next asked. A phase's is one of the run's own server, so a fallback wins over it. */
export function modelIn({ rules, model, fallback, scope }: LoopContext): string {
  return fallback === undefined ? (rules?.model ?? model) : (scope.value.policy.shape.fallbacks?.[fallback] as string);
}

export const modelPart: ContextPart<ModelContext> = {
  fresh: ({ policy }) => ({
    model: policy.model ?? '',
    stream: policy.stream,
    usage: NO_USAGE,
    turns: 0,
    turnsThisAttempt: 0,
    cutOffs: 0,
    callsAsText: 0,
    retries: 0,
    backoffMs: 0,
  }),
  stored: {
    model: someText,
    usage: exactly({
      promptTokens: anAmount,
      completionTokens: anAmount,
      totalTokens: anAmount,
      cachedTokens: optional(anAmount),
      cacheWriteTokens: optional(anAmount),
      reasoningTokens: optional(anAmount),
      cost: optional(anAmount),
    }),
    turns: aCount,
    turnsThisAttempt: aCount,
    cutOffs: aCount,
    callsAsText: aCount,
  },
};
