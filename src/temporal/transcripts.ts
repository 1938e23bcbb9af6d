import type { StepContext } from './as-activity.js';
import { type ModelStep, TRANSCRIPT_KEY, type TranscriptPart } from './contract.js';

const MAX_CACHED_RUNS = 100;

/**
 * Gives the whole transcript for a request that carries only what is new. A worker remembers the runs that it served
 * last, and asks the workflow for any other.
 */
export function transcriptCache(): (step: ModelStep, ctx: StepContext) => Promise<TranscriptPart> {
  const cache = new Map<string, TranscriptPart>();
  const firstMessages = async (run: string, count: number, ctx: StepContext): Promise<TranscriptPart> => {
    if (count === 0) return { messages: [], failedCallIds: [] };
    const known = cache.get(run);
    return known?.messages.length === count ? known : ((await ctx.read(TRANSCRIPT_KEY + count)) as TranscriptPart);
  };
  return async ({ loop = 0, from, added }, ctx) => {
    const run = `${ctx.execution}.${loop}`;
    const earlier = await firstMessages(run, from, ctx);
    const whole = {
      messages: [...earlier.messages, ...added.messages],
      failedCallIds: [...earlier.failedCallIds, ...added.failedCallIds],
    };
    // Deleting first keeps the map in order of use.
    cache.delete(run);
    cache.set(run, whole);
    if (cache.size > MAX_CACHED_RUNS) cache.delete(cache.keys().next().value as string);
    return whole;
  };
}
