import { tokensCosting } from '../explore/scenario.js';
import type { Cue } from '../world/gates.js';
import type { World } from '../world/world.js';
import { callAsText, failure, finalReply, idle, type Offer, type Option, streak, times, turn } from './option.js';
import type { Profile } from './profile.js';
import { beatsOf } from './rule-options.js';

/** A budget of more steps than this is not played to its end. */
export const LONGEST_STREAK = 5000;
const CALLS_AT_ONCE = 16;

export function spendingBudgets(profile: Profile): Offer<Option>[] {
  const { bounds, unknown, runnable, options } = profile;
  const { maxTurns, maxAttempts, maxTokens, maxToolCalls = Infinity, maxWallMs, timeoutMs, retries } = bounds;
  const { maxCost, maxRepeats = Infinity } = bounds;
  const [sample] = runnable;
  const tool = profile.toolkit.tools()[0]?.name;
  const late = (world: World): Cue => {
    world.clock.now = world.clock.next?.at ?? world.clock.now;
    return idle(profile)(world);
  };
  // These retries ask for no wait, so that no deadline comes first.
  const failures = times(Math.min(retries, LONGEST_STREAK), failure(503, { 'retry-after': '0' }));
  const ofEachModel = (last: Option['cue']): Option['cue'][] =>
    times(1 + (options.fallbacks?.length ?? 0), [...failures, last]).flat();
  return [
    maxTurns <= LONGEST_STREAK &&
      streak('the model calls an unknown tool in every turn', times(maxTurns, idle(profile))),
    maxRepeats <= LONGEST_STREAK &&
      streak('the model repeats one call', times(maxRepeats + 2, turn({ calls: [unknown] }))),
    maxTokens !== undefined && streak(`a reply costs ${maxTokens} tokens`, [idle(profile, { tokens: maxTokens })]),
    maxCost !== undefined && streak(`a reply costs ${maxCost}`, [idle(profile, { tokens: tokensCosting(profile) })]),
    maxToolCalls <= LONGEST_STREAK &&
      sample &&
      streak(
        `the model asks for ${maxToolCalls + 1} calls of ${sample.name}`,
        batchSizes(profile, maxToolCalls, maxTurns).map((size) => turn({ calls: times(size, sample) })),
      ),
    (maxWallMs ?? timeoutMs) !== undefined && streak('a turn blocks the event loop until the time is up', [late]),
    tool !== undefined &&
      streak(
        `the model keeps writing a call of ${tool} as text`,
        times(failures.length + 2, turn({ text: callAsText(tool) })),
      ),
    retries <= LONGEST_STREAK && streak('every retry fails', ofEachModel(failure(503))),
    retries <= LONGEST_STREAK && streak('the last try gets an empty reply', ofEachModel(turn({ fault: 'empty' }))),
    ...(maxAttempts <= LONGEST_STREAK ? spendingAttempts(profile) : []),
  ];
}

function spendingAttempts(profile: Profile): Offer<Option>[] {
  const { bounds, spec, tours } = profile;
  const work = beatsOf(profile, tours.toFinish?.slice(0, -1) ?? []);
  const verifying = (says: string, cue: Cue): Offer<Option> =>
    spec.completion?.verify &&
    streak(says, [...work, finalReply(profile), ...times(bounds.maxAttempts, { actor: 'verify', cue })], {
      refuses: true,
    });
  return [
    verifying('no attempt verifies', { ok: false }),
    verifying('every sign-off is refused', { fault: 'asks' }),
    spec.output && streak('no answer fits', [...work, ...times(bounds.maxAttempts, turn({ fault: 'misfit' }))]),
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
