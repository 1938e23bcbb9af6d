import { isMemberTool } from '../../actors/team.js';
import type { Tool } from '../../tools/define-tool.js';
import { type Beat, finalReply, idle, inWords, type Option, streak, turn } from './option.js';
import type { Profile } from './profile.js';
import { type Deed, resultOf } from './rule-tours.js';

/** Each tour, with a call a turn, and again with its calls in one reply, where they must wait for each other. */
export function touringRules(profile: Profile): Option[] {
  const { all, toFinish } = profile.tours;
  const touring = (tour: Deed[], atOnce?: number): Option =>
    streak(`${tour.map(told).join(', then ')}${atOnce ? ', at once' : ''}`, beatsOf(profile, tour, atOnce), {
      branches: true,
      isProbe: tour !== toFinish || atOnce !== undefined,
    });
  const withCalls = all.filter((tour) => tour.filter((deed) => typeof deed === 'object').length > 1);
  return [
    ...[...new Set([...(toFinish ? [toFinish] : []), ...all])].map((tour) => touring(tour)),
    ...withCalls.map((tour) => touring(tour, tour.length)),
  ];
}

/** By default, a reply has as few calls as fit the tour into `maxTurns`. */
export function beatsOf(profile: Profile, tour: Deed[], atOnce?: number): Beat[] {
  const fitting = Math.ceil(tour.length / Math.max(1, profile.bounds.maxTurns - 1));
  const size = Math.min(atOnce ?? fitting, profile.maxCallsPerReply);
  const replying = (cue: Option['cue']): Beat => ({ actor: 'callModel', cue });
  const beats: Beat[] = [];
  for (let at = 0; at < tour.length; ) {
    const next = tour.slice(at, at + size);
    const calls = next
      .slice(
        0,
        [...next, 'answer'].findIndex((deed) => typeof deed === 'string'),
      )
      .filter((deed) => typeof deed === 'object');
    if (next[0] === 'answer') beats.push(replying(finalReply(profile)));
    // A streak begins with a reply, and the model call that a message overtakes needs one too.
    if (next[0] === 'message') beats.push(replying(idle(profile)), { actor: 'callModel' }, replying(idle(profile)));
    if (calls.length > 0) beats.push(replying(turn({ calls: calls.map(({ sample }) => sample) })));
    for (const { sample, fails } of calls) {
      const actor = isMemberTool(profile.toolkit.get(sample.name) as Tool) ? 'runMember' : 'runTool';
      beats.push({ actor, cue: fails ? { fault: 'fails' } : { result: resultOf(sample) } });
    }
    at += Math.max(1, calls.length);
  }
  return beats;
}

function told(deed: Deed): string {
  if (typeof deed === 'string') return deed === 'answer' ? 'the model answers' : 'a message comes';
  return `the model calls ${inWords(deed.sample)}${deed.fails ? ', which fails' : ''}`;
}
