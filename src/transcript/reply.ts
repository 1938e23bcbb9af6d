import type { AssistantMessage } from './message.js';

/** Tokens, as the server reported them. A server that reports none counts as 0. */
export interface Usage {
  promptTokens: number;
  completionTokens: number;
  totalTokens: number;
}

/** One reply of a model, whatever protocol carried it. */
export interface ModelReply {
  message: AssistantMessage;
  /** Why the model stopped writing. `stop`, the default, covers answers and tool calls alike. */
  finishReason?: 'stop' | 'length' | 'contentFilter';
  usage?: Usage;
  /** The provider's own words for why it refused or filtered the reply. */
  detail?: string;
  /** Reasoning that people may read. It is emitted as an event, and stays out of the transcript. */
  reasoning?: string;
  /** Any JSON that the provider wants back with this message, as `message.native.data`. */
  native?: unknown;
}

/** A piece of a reply, as it streams. */
export type Delta = { type: 'text'; text: string } | { type: 'reasoning'; text: string };

export const NO_USAGE: Usage = Object.freeze({ promptTokens: 0, completionTokens: 0, totalTokens: 0 });

export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  const more = toUsage(b.promptTokens, b.completionTokens, b.totalTokens);
  return {
    promptTokens: a.promptTokens + more.promptTokens,
    completionTokens: a.completionTokens + more.completionTokens,
    totalTokens: a.totalTokens + more.totalTokens,
  };
}

/** A count that is missing or no number is 0, so that a NaN can never switch a budget off. */
export function toUsage(prompt: unknown, completion: unknown, total?: unknown): Usage {
  const promptTokens = tokenCount(prompt);
  const completionTokens = tokenCount(completion);
  return { promptTokens, completionTokens, totalTokens: Math.max(tokenCount(total), promptTokens + completionTokens) };
}

export function tokenCount(value: unknown): number {
  const count = typeof value === 'string' ? Number(value) : value;
  return typeof count === 'number' && Number.isFinite(count) && count > 0 ? count : 0;
}
