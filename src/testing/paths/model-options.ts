import { reply } from '../reply.js';
import type { SampleCall } from '../sample-calls.js';
import { LONG_REPLY_CHARS } from '../world/scenario.js';
import { failure, replyIn, type Turn } from '../world/turn.js';
import type { World } from '../world/world.js';
import { spendingBudgets } from './budget-options.js';
import { finalReply, idle, inWords, type Offer, type Option, streak, times } from './option.js';
import type { Profile } from './profile.js';
import { touringRules } from './rule-tours.js';

const MOST_REPEATS = 25;
const overflow: Turn = { fault: 'overflow' };
/** A total that is round, with a reply that is not, shows the window's end. */
const cutByWindow = { reply: reply.cutOff(reply.text('A', { usage: { promptTokens: 4095, completionTokens: 1 } })) };

const replying = (says: string, turn: Turn): Option => ({ says, cue: { turn } });

/** The first reply of a run may be anything. A later one would find nothing new, so it is a final reply. */
export function modelOptions(profile: Profile, { snapshot }: World): Offer<Option>[] {
  const { samples, pair, unknown, untripped, runnable } = profile;
  const ordinary = replying('the model answers', finalReply(profile));
  if (snapshot.context.turns > 0) return [ordinary];
  return [
    ordinary,
    ...samples.map((sample) => calling([sample], sample.starts || sample.deniedBy ? '' : ', which is refused')),
    calling([unknown], ', which is invalid'),
    pair && calling(pair, pair[0] === pair[1] ? ' 2 times at once' : ''),
    replying('the reply is filtered', { fault: 'filtered' }),
    replying('the answer is cut off', { fault: 'cutOff' }),
    replying('the reply is empty', { fault: 'empty' }),
    profile.spec.output && replying('the answer does not fit', { fault: 'misfit' }),
    ...[503, 400].map((status) => replying(`the request fails with ${status}`, { reply: failure(status) })),
    ...touringRules(profile),
    ...spendingBudgets(profile),
    ...(profile.options.compaction ? fillingTheWindow(profile) : []),
    ...(untripped.length > 0 && runnable.length > 0 ? probes(profile) : []),
  ];
}

export function summaryOptions({ options }: Profile): Offer<Option>[] {
  const statuses = options.fallbacks?.length ? [503, 400, 402] : [503, 400];
  return [
    { says: 'the model summarises', cue: {} },
    { says: 'the summary overflows', cue: { reply: replyIn(overflow) } },
    ...statuses.map((status) => ({ says: `the summary fails with ${status}`, cue: { reply: failure(status) } })),
  ];
}

function calling(calls: SampleCall[], how: string): Option {
  return replying(`the model calls ${[...new Set(calls)].map(inWords).join(' and ')}${how}`, { calls });
}

/** An overflow tells the chart that the view is full, whatever the window. Results can be hidden, and prose cannot. */
function fillingTheWindow(profile: Profile): Offer<Option>[] {
  const { compaction } = profile.options;
  const { windowTokens = Infinity } = typeof compaction === 'object' ? compaction : {};
  const padding = Math.min(LONG_REPLY_CHARS, windowTokens);
  const [sample] = profile.runnable;
  const long = { ...idle(profile, 1), padding };
  return [
    replying('the first request overflows', overflow),
    streak('one long turn overflows', [long, overflow]),
    streak('the window cuts a reply off', [long, cutByWindow]),
    streak('the conversation overflows', [long, idle(profile), overflow], { branches: true }),
    sample &&
      streak('a long result is hidden, and the summary fails', [
        { calls: [{ ...sample, result: '.'.repeat(padding) }], padding },
        idle(profile),
        { ...overflow, summary: 'summaryFails' },
      ]),
  ];
}

/** A guardrail that counts calls or turns, or that minds their order or company, denies no sample at first. */
function probes({ runnable, maxCallsPerReply }: Profile): Option[] {
  const inTurn = (says: string, calls: SampleCall[]): Option => {
    const turns = calls.map((call) => ({ calls: [call] }));
    return streak(`the model calls ${says}`, turns);
  };
  return [
    ...runnable.map((sample) => inTurn(`${inWords(sample)} again and again`, times(MOST_REPEATS, sample))),
    calling([...runnable, ...runnable].slice(0, maxCallsPerReply), ' at once'),
    inTurn('each sample in order', runnable),
    inTurn('each sample in reverse order', runnable.toReversed()),
  ].map((option) => ({ ...option, isProbe: true }));
}
