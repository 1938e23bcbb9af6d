import { LONG_REPLY_CHARS } from '../explore/scenario.js';
import type { Sample } from '../judge-samples.js';
import { reply } from '../reply.js';
import type { SampleCall } from '../sample-calls.js';
import type { World } from '../world/world.js';
import { spendingBudgets } from './budget-options.js';
import { failure, finalReply, idle, inWords, type Offer, type Option, streak, times, turn } from './option.js';
import type { Profile } from './profile.js';
import { touringRules } from './rule-options.js';

const MOST_REPEATS = 25;
const overflow = turn({ fault: 'overflow' });
/** A total that is round, with a reply that is not, shows the window's end. */
const cutByWindow = { reply: reply.cutOff(reply.text('A', { usage: { promptTokens: 4095, completionTokens: 1 } })) };

/** The first reply of a run may be anything. A later one would find nothing new, so it is a final reply. */
export function modelOptions(profile: Profile, { snapshot }: World): Offer<Option>[] {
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
    profile.spec.output && { says: 'the answer does not fit', cue: turn({ fault: 'misfit' }) },
    ...[503, 400].map((status) => ({ says: `the request fails with ${status}`, cue: failure(status) })),
    ...touringRules(profile),
    ...spendingBudgets(profile),
    ...(profile.options.compaction ? fillingTheWindow(profile) : []),
    ...(untripped.length > 0 && runnable.length > 0 ? probes(profile) : []),
  ];
}

export function summaryOptions({ options }: Profile): Offer<Option>[] {
  return [
    { says: 'the model summarises', cue: {} },
    { says: 'the summary overflows', cue: overflow },
    ...[503, 400, ...(options.fallbacks?.length ? [402] : [])].map((status) => ({
      says: `the summary fails with ${status}`,
      cue: failure(status),
    })),
  ];
}

function calling(calls: SampleCall[], how: string): Option {
  return { says: `the model calls ${[...new Set(calls)].map(inWords).join(' and ')}${how}`, cue: turn({ calls }) };
}

/** An overflow tells the chart that the view is full, whatever the window. Results can be hidden, and prose cannot. */
function fillingTheWindow(profile: Profile): Offer<Option>[] {
  const { compaction } = profile.options;
  const { windowTokens = Infinity } = typeof compaction === 'object' ? compaction : {};
  const padding = Math.min(LONG_REPLY_CHARS, windowTokens);
  const [sample] = profile.runnable;
  const long = idle(profile, { padding });
  return [
    { says: 'the first request overflows', cue: overflow },
    streak('one long turn overflows', [long, overflow]),
    streak('the window cuts a reply off', [long, cutByWindow]),
    streak('the conversation overflows', [long, idle(profile), overflow], { branches: true }),
    sample &&
      streak('a long result is hidden, and the summary fails', [
        turn({ calls: [sample], padding }),
        { actor: 'runTool', cue: { result: '.'.repeat(padding) } },
        idle(profile),
        overflow,
        { actor: 'summarize', cue: failure(400) },
      ]),
  ];
}

/** A guardrail that counts calls or turns, or that minds their order or company, denies no sample at first. */
function probes({ runnable, maxCallsPerReply }: Profile): Option[] {
  const probe = (says: string, calls: Sample[]): Option =>
    streak(
      `the model calls ${says}`,
      calls.map((call) => turn({ calls: [call] })),
      { isProbe: true },
    );
  return [
    ...runnable.map((sample) => probe(`${inWords(sample)} again and again`, times(MOST_REPEATS, sample))),
    { ...calling([...runnable, ...runnable].slice(0, maxCallsPerReply), ' at once'), isProbe: true },
    probe('each sample in order', runnable),
    probe('each sample in reverse order', runnable.toReversed()),
  ];
}
