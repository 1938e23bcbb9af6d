import type { Message } from '../../transcript/message.js';
import { cutMessage } from '../../transcript/shorten.js';
import { sizeOf, sizeOfAll, sizeOfTools } from '../../transcript/size.js';
import { type Compaction, conversationOf, type Shown, shownBy } from '../../transcript/view.js';
import type { LoopContext } from '../context.js';
import { toolsOfPhase } from '../rules/context.js';
import { policyIn } from '../scope.js';
import { keptOf } from './kept.js';
import { scaleOf, sizeOfView, windowOf } from './window.js';

/** Shares of the window. The view is full well before its end, which leaves room for the reply. */
export const FULL = 0.8;
const LEAST_ROOM = 0.05;
const SMALL = 0.1;

/** Shares of the room, which is what a full view holds beside the tools and the messages that stay whole. */
const RECENT = 0.15;
const OLD = 0.3;
const SUMMARY = 0.15;
const AFTER_CUT = 0.85;

/** A message that is cut to less says nothing. */
export const LEAST_CHARS = 200;

/** The next compaction. If it has `summaryChars`, hiding is not enough, and a summary of that size comes first. */
export interface Plan {
  compaction: Compaction;
  summaryChars?: number;
}

/** The plan for a view that is full, unless nothing more can go. It is pure, so guards and actions agree. */
export function planFor(context: LoopContext): Plan | undefined {
  const plan = draftFor(context, context.compaction);
  const isShorter = sizeOfView({ ...context, compaction: plan.compaction }) < sizeOfView(context);
  return plan.summaryChars !== undefined || isShorter ? plan : undefined;
}

/** Hides all but the recent results, at once, so that many turns pass before the view's start changes again. */
export function draftFor(context: LoopContext, before: Partial<Compaction> | undefined): Plan {
  const { messages, log, failedCallIds } = context;
  const { compaction: settings } = policyIn(context);
  const conversation = conversationOf(messages);
  const { sizeFor, charsPerToken } = scaleOf(context);
  const windowSize = windowOf(context) * charsPerToken;
  const kept = keptOf(log, conversation, windowSize * SMALL);
  const system = messages.slice(0, messages.length - conversation.length);
  const fixed =
    sizeOfTools(toolsOfPhase(context)) + sizeOfAll([...system, ...kept.whole.map((at) => conversation[at] as Message)]);
  const room = Math.max(sizeFor(windowOf(context) * FULL) - fixed, windowSize * LEAST_ROOM);

  const { from = 0, hiddenBefore = 0, summary, todos } = before ?? {};
  const recent = startOfRecent(conversation, Math.max(from, hiddenBefore), room * RECENT);
  const compaction = {
    from,
    ...(summary !== undefined && { summary }),
    ...(todos && { todos }),
    hiddenBefore: recent,
    kept: kept.all,
    length: conversation.length,
  };
  const loose = shownBy(compaction, conversation, failedCallIds).filter(({ at = -1 }) => !kept.whole.includes(at));
  const old = loose.filter(({ at = Infinity }) => at < recent && !kept.all.includes(at));
  const isTooLarge = sizeOfShown(loose) > room;
  // Where the choice is between the two, a summary of old turns is better than a cut in a new one.
  if (settings?.summarizes && sizeOfShown(old) > room * (isTooLarge ? SUMMARY : OLD)) {
    return { compaction, summaryChars: Math.floor(room * SUMMARY) };
  }
  return { compaction: isTooLarge ? { ...compaction, ...cutToFit(loose, room * AFTER_CUT) } : compaction };
}

/** The latest reply is always recent, since the model has yet to read its results. No turn is split. */
function startOfRecent(conversation: readonly Message[], earliest: number, allowed: number): number {
  const latest = conversation.findLastIndex(({ role }) => role === 'assistant');
  let start = Math.max(earliest, latest);
  let size = sizeOfAll(conversation.slice(start));
  for (let at = start - 1; at >= earliest; at--) {
    const message = conversation[at] as Message;
    size += sizeOf(message);
    if (size > allowed) break;
    if (message.role !== 'tool') start = at;
  }
  return start;
}

function cutToFit(shown: Shown[], allowed: number): Pick<Compaction, 'cut'> {
  const cut = ({ at, message }: Shown, chars: number): Message =>
    at === undefined ? message : cutMessage(message, chars);
  const chars = largest(LEAST_CHARS, allowed, (n) => sizeOfAll(shown.map((each) => cut(each, n))) <= allowed);
  const at = shown.filter((each) => cut(each, chars) !== each.message).map((each) => each.at as number);
  return at.length > 0 ? { cut: { at, chars } } : {};
}

function sizeOfShown(shown: Shown[]): number {
  return sizeOfAll(shown.map(({ message }) => message));
}

/** The largest whole number in a range that fits, or else the range's first. */
export function largest(least: number, most: number, fits: (n: number) => boolean): number {
  let [low, high] = [least, Math.floor(most)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
