import { tokensCosting } from '../world/scenario.js';
import { failure, type Turn } from '../world/turn.js';
import { callAsText, finalReply, idle, type Offer, type Option, streak, times } from './option.js';
import type { Profile } from './profile.js';
import { beatsOf } from './rule-tours.js';

/** A budget of more steps than this is not played to its end. */
export const LONGEST_STREAK = 5000;
const CALLS_AT_ONCE = 16;

export function spendingBudgets(profile: Profile): Offer<Option>[] {
  const { bounds, unknown, runnable, options, spec, tours } = profile;
  const { maxTurns, maxAttempts, maxTokens, maxToolCalls = Infinity, maxWallMs, timeoutMs, retries } = bounds;
  const { maxCost, maxRepeats = Infinity } = bounds;
  const [sample] = runnable;
  const tool = profile.toolkit.tools()[0]?.name;
  const idling = (says: string, more: Turn): Option => streak(says, [{ ...idle(profile), ...more }]);
  // These retries ask for no wait, so that no deadline comes first.
  const failures = times(Math.min(retries, LONGEST_STREAK), { reply: failure(503, { 'retry-after': '0' }) });
  const retrying = (says: string, last: Turn): Offer<Option> =>
    retries <= LONGEST_STREAK && streak(says, times(1 + (options.fallbacks?.length ?? 0), [...failures, last]).flat());
  const work = beatsOf(profile, tours.toFinish?.slice(0, -1) ?? []);
  const attempting = (says: string, each: Turn): Offer<Option> =>
    maxAttempts <= LONGEST_STREAK &&
    streak(says, [...work, ...times(maxAttempts, { ...finalReply(profile), ...each })]);
  return [
    maxTurns <= LONGEST_STREAK &&
      streak('the model calls an unknown tool in every turn', times(maxTurns, profile).map(idle)),
    maxRepeats <= LONGEST_STREAK && streak('the model repeats one call', times(maxRepeats + 2, { calls: [unknown] })),
    maxTokens !== undefined && idling(`a reply costs ${maxTokens} tokens`, { tokens: maxTokens }),
    maxCost !== undefined && idling(`a reply costs ${maxCost}`, { tokens: tokensCosting(profile) }),
    maxToolCalls <= LONGEST_STREAK &&
      sample &&
      streak(
        `the model asks for ${maxToolCalls + 1} calls of ${sample.name}`,
        batchSizes(profile, maxToolCalls, maxTurns).map((size) => ({ calls: times(size, sample) })),
      ),
    (maxWallMs ?? timeoutMs) !== undefined &&
      idling('a turn blocks the event loop until the time is up', { blocks: true }),
    tool !== undefined &&
      streak(
        `the model keeps writing a call of ${tool} as text`,
        times(failures.length + 2, { text: callAsText(tool) }),
      ),
    retrying('every retry fails', { reply: failure(503) }),
    retrying('the last try gets an empty reply', { fault: 'empty' }),
    spec.completion?.verify && attempting('no attempt verifies', { verdict: 'rejected' }),
    spec.completion?.verify && attempting('every sign-off is refused', { verdict: 'verifierAsks', answer: 'refused' }),
    spec.output && attempting('no answer fits', { fault: 'misfit' }),
  ];
}

/** Enough calls to spend the budget before the turns run out. The last batch has calls on both sides of the limit. */
function batchSizes({ pair, maxCallsPerReply }: Profile, budget: number, turns: number): number[] {
  const fitting = Math.max(CALLS_AT_ONCE, Math.ceil((budget + 1) / Math.max(1, turns - 1)));
  const most = pair && pair[0] === pair[1] ? Math.min(maxCallsPerReply, fitting) : 1;
  const last = Math.max(most, Math.min(2, maxCallsPerReply));
  const sizes: number[] = [];
  for (let left = budget; left >= 0; left -= sizes.at(-1) as number)
    sizes.push(left < last ? left + 1 : Math.max(1, Math.min(most, left - 1)));
  return sizes;
}
