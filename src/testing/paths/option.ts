import { excerpt } from '../../internal/text.js';
import type { SampleCall } from '../sample-calls.js';
import type { Cue } from '../world/gates.js';
import type { Turn } from '../world/turn.js';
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
  cue: Cue;
  /** What follows. A budget of any size is thus spent by one choice of the search. */
  streak?: Beat[];
  /** The streak leads to new places, so the search goes on from each of its steps. */
  branches?: true;
  /** It ends at the first denial, and is worth a path only if it takes a transition that no other does. */
  isProbe?: boolean;
}

/** The model's next turn, or a message that comes straight after a reply. */
export type Beat = Turn | 'message';

export type Offer<T> = T | false | undefined;

/** A streak begins with a turn. */
export function streak(says: string, [turn, ...rest]: Beat[], more?: Partial<Option>): Option {
  return { says, cue: { turn: turn as Turn }, streak: rest, ...more };
}

export const finalReply = ({ text, texts }: Profile): Turn => ({ text: text ?? texts[0] });

/** A turn that spends nothing else. Two with different numbers are no repeats. */
export const idle = ({ unknown }: Profile, n = 0): Turn => ({ calls: [{ ...unknown, args: { n } }] });

export const callAsText = (tool: string): string => `<tool_call>{"name":"${tool}","arguments":{}}</tool_call>`;

export const resultOf = ({ name, result = `A scripted result of ${name}.` }: SampleCall): unknown => result;

export const times = <T>(length: number, item: T): T[] => Array.from({ length }, () => item);

export function inWords({ name, args = {} }: SampleCall): string {
  return Object.keys(args).length > 0 ? `${name} ${excerpt(JSON.stringify(args), 80)}` : name;
}
