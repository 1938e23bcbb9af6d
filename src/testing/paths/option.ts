import { excerpt } from '../../internal/text.js';
import type { ScenarioTurn } from '../explore/scenario.js';
import { replyOf } from '../explore/turns.js';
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
  /** How the next pieces of work go. A budget of any size is thus spent by one choice of the search. */
  streak?: Beat[];
  /** Each sign-off on the way is refused. */
  refuses?: true;
  /** The streak leads to new places, so the search goes on from each of its steps. */
  branches?: true;
  /** It ends at the first denial, and is worth a path only if it takes a transition that no other does. */
  isProbe?: boolean;
}

/** One step of a streak. It is taken when its actor's work is next in line, and until then all goes well. */
export interface Beat {
  actor: string;
  /** Without one, a message comes while that work waits. */
  cue?: Option['cue'];
}

export type Offer<T> = T | false | undefined;

/** A streak that begins with a reply of the model. */
export function streak(says: string, beats: (Beat | Option['cue'])[], more?: Partial<Option>): Option {
  const [first, ...rest] = beats.map((each) => ('actor' in each ? each : { actor: 'callModel', cue: each }));
  return { says, cue: first?.cue ?? {}, streak: rest, ...more };
}

export function turn(given: ScenarioTurn): Option['cue'] {
  return ({ snapshot }) => ({ reply: replyOf(given, snapshot.context.turns) });
}

export function finalReply({ text, texts }: Profile): Option['cue'] {
  return turn({ text: text ?? texts[0] });
}

/** A turn that spends nothing else, and repeats no other. */
export function idle({ unknown, bounds }: Profile, more?: ScenarioTurn): (world: World) => Cue {
  return ({ snapshot: { context } }) => {
    const call = bounds.maxRepeats === undefined ? unknown : { ...unknown, args: { turn: context.turns } };
    return { reply: replyOf({ calls: [call], ...more }, context.turns) };
  };
}

export function failure(status: number, headers?: Record<string, string>): Cue {
  return { reply: reply.httpError(status, 'scripted fault', { headers }) };
}

export function callAsText(tool: string): string {
  return `<tool_call>{"name":"${tool}","arguments":{}}</tool_call>`;
}

export function times<T>(length: number, item: T): T[] {
  return Array.from({ length }, () => item);
}

export function inWords({ name, args = {} }: SampleCall): string {
  return Object.keys(args).length > 0 ? `${name} ${excerpt(JSON.stringify(args), 80)}` : name;
}
