import { excerpt } from '../../internal/text.js';
import type { ScenarioTurn } from '../explore/scenario.js';
import { replyOf } from '../explore/turns.js';
import type { Sample } from '../judge-samples.js';
import { reply } from '../reply.js';
import type { SampleCall } from '../sample-calls.js';
import type { Cue } from '../world/gates.js';
import type { World } from '../world/world.js';
import type { Profile } from './profile.js';

/** One way in which a piece of work can go. */
export interface Option {
  /** Words for a description. The suite makes each move once in each state. */
  says: string;
  /** Moves of one kind are alike but for a tool's name, so the search tries one of them. */
  kind?: string;
  /** It leaves something open beside other work, so it is tried in each situation, and not just once in each state. */
  mixes?: boolean;
  /** Too ordinary to mention. */
  isQuiet?: boolean;
  cue: Cue | ((world: World) => Cue);
  /** The cues of an actor's next pieces of work. A budget of any size is thus spent by one choice of the search. */
  streak?: { actor: string; cues: Option['cue'][]; refuses?: true };
  /** It ends at the first denial, and is worth a path only if it takes a transition that no other does. */
  isProbe?: boolean;
}

/** A budget of more steps than this is not played to its end. */
export const LONGEST_STREAK = 5000;
const CALLS_AT_ONCE = 16;
const MOST_REPEATS = 25;

const turn =
  (given: ScenarioTurn) =>
  ({ snapshot }: World): Cue => ({ reply: replyOf(given, snapshot.context.turns) });
const finalReply = ({ text, texts }: Profile): Option['cue'] => turn({ text: text ?? texts[0] });
const misfit = turn({ fault: 'misfit' });
const failure = (status: number, headers?: Record<string, string>): Cue => ({
  reply: reply.httpError(status, 'scripted fault', { headers }),
});
const times = <T>(length: number, item: T): T[] => Array.from({ length }, () => item);

/** The first reply of a run may be anything. A later one would find nothing new, so it is a final reply. */
export function modelOptions(profile: Profile, { snapshot }: World): (Option | false | undefined)[] {
  const { samples, pair, unknown, untripped, runnable } = profile;
  const ordinary = { says: 'the model answers', cue: finalReply(profile) };
  if (snapshot.context.turns > 0) return [ordinary];
  return [
    ordinary,
    ...samples.map((sample) => calling([sample], sample.starts || sample.deniedBy ? '' : ', which is refused')),
    calling([unknown], ', which is invalid'),
    pair && calling(pair, pair[0] === pair[1] ? ' 2 times at once' : ''),
    { says: 'the reply is filtered', cue: turn({ fault: 'filtered' }) },
    { says: 'the answer is cut off', cue: turn({ fault: 'cutOff' }) },
    { says: 'the reply is empty', cue: turn({ fault: 'empty' }) },
    profile.spec.output && { says: 'the answer does not fit', cue: misfit },
    ...[503, 400].map((status) => ({ says: `the request fails with ${status}`, cue: failure(status) })),
    ...spendingBudgets(profile),
    ...(untripped.length > 0 && runnable.length > 0 ? probes(profile) : []),
  ];
}

export function inWords({ name, args = {} }: SampleCall): string {
  return Object.keys(args).length > 0 ? `${name} ${excerpt(JSON.stringify(args), 80)}` : name;
}

function calling(calls: SampleCall[], how: string): Option {
  return { says: `the model calls ${[...new Set(calls)].map(inWords).join(' and ')}${how}`, cue: turn({ calls }) };
}

function streak(says: string, [cue = {}, ...cues]: Option['cue'][]): Option {
  return { says, cue, streak: { actor: 'callModel', cues } };
}

function spendingBudgets(profile: Profile): (Option | false | undefined)[] {
  const { bounds, unknown, runnable } = profile;
  const { maxTurns, maxAttempts, maxTokens, maxToolCalls = Infinity, maxWallMs, timeoutMs, retries } = bounds;
  const [sample] = runnable;
  const tool = profile.toolkit.tools()[0]?.name;
  const idle = turn({ calls: [unknown] });
  const late = (world: World): Cue => {
    world.clock.now = world.clock.next?.at ?? world.clock.now;
    return idle(world);
  };
  // These retries ask for no wait, so that no deadline comes first.
  const failures = times(Math.min(retries, LONGEST_STREAK), failure(503, { 'retry-after': '0' }));
  return [
    maxTurns <= LONGEST_STREAK && streak('the model calls an unknown tool in every turn', times(maxTurns, idle)),
    maxTokens !== undefined &&
      streak(`a reply costs ${maxTokens} tokens`, [turn({ calls: [unknown], tokens: maxTokens })]),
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
        times(failures.length + 2, turn({ text: `<tool_call>{"name":"${tool}","arguments":{}}</tool_call>` })),
      ),
    retries <= LONGEST_STREAK && streak('every retry fails', [...failures, failure(503)]),
    retries <= LONGEST_STREAK && streak('the last try gets an empty reply', [...failures, turn({ fault: 'empty' })]),
    ...(maxAttempts <= LONGEST_STREAK ? spendingAttempts(profile) : []),
  ];
}

function spendingAttempts(profile: Profile): (Option | undefined)[] {
  const { bounds, spec } = profile;
  const verifying = (says: string, cue: Cue): Option | undefined =>
    spec.completion?.verify && {
      says,
      cue: finalReply(profile),
      streak: { actor: 'verify', cues: times(bounds.maxAttempts, cue), refuses: true },
    };
  return [
    verifying('no attempt verifies', { ok: false }),
    verifying('every sign-off is refused', { fault: 'asks' }),
    spec.output && streak('no answer fits', times(bounds.maxAttempts, misfit)),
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

/** A guardrail that counts calls or turns, or that minds their order or company, denies no sample at first. */
function probes({ runnable, maxCallsPerReply }: Profile): Option[] {
  const probe = (says: string, calls: Sample[]): Option => ({
    ...streak(
      `the model calls ${says}`,
      calls.map((call) => turn({ calls: [call] })),
    ),
    isProbe: true,
  });
  return [
    ...runnable.map((sample) => probe(`${inWords(sample)} again and again`, times(MOST_REPEATS, sample))),
    { ...calling([...runnable, ...runnable].slice(0, maxCallsPerReply), ' at once'), isProbe: true },
    probe('each sample in order', runnable),
    probe('each sample in reverse order', runnable.toReversed()),
  ];
}
