import type { AssistantMessage } from './message.js';

/** Tokens, as the server reported them. A server that reports none counts as 0. */
export interface Usage {
  promptTokens: number;
  completionTokens: number;
  totalTokens: number;
  /** The part of `promptTokens` that was read from the provider's cache. Each detail is absent when unknown or 0. */
  cachedTokens?: number;
  /** The part of `promptTokens` that was written to that cache. */
  cacheWriteTokens?: number;
  /** Tokens spent on reasoning. Most servers count them in `completionTokens`, and some in `totalTokens` alone. */
  reasoningTokens?: number;
  /** What the tokens cost by `options.prices`, or as a provider of your own reports it. */
  cost?: number;
}

export const USAGE_DETAILS = ['cachedTokens', 'cacheWriteTokens', 'reasoningTokens', 'cost'] as const;

type UsageDetails = Partial<Record<(typeof USAGE_DETAILS)[number], unknown>>;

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
  const sum: Usage = {
    promptTokens: a.promptTokens + more.promptTokens,
    completionTokens: a.completionTokens + more.completionTokens,
    totalTokens: a.totalTokens + more.totalTokens,
  };
  return addDetails(addDetails(sum, a), b);
}

function addDetails(usage: Usage, details: UsageDetails): Usage {
  for (const name of USAGE_DETAILS) {
    const count = tokenCount(details[name]);
    if (count > 0) usage[name] = (usage[name] ?? 0) + count;
  }
  if (usage.cost) usage.cost = rounded(usage.cost);
  return usage;
}

/** Without this, ten calls that cost 0.1 each would fall short of a bound of 1. */
export function rounded(cost: number): number {
  return Number(cost.toPrecision(12));
}

/** A count that is missing or no number is 0, so that a NaN can never switch a budget off. */
export function toUsage(prompt: unknown, completion: unknown, total?: unknown, details: UsageDetails = {}): Usage {
  const promptTokens = tokenCount(prompt);
  const completionTokens = tokenCount(completion);
  const totalTokens = Math.max(tokenCount(total), promptTokens + completionTokens);
  return addDetails({ promptTokens, completionTokens, totalTokens }, details);
}

export function tokenCount(value: unknown): number {
  const count = typeof value === 'string' ? Number(value) : value;
  return typeof count === 'number' && Number.isFinite(count) && count > 0 ? count : 0;
}
