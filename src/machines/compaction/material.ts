import type { Message } from '../../transcript/message.js';
import { cutMessage, withoutAttachments } from '../../transcript/shorten.js';
import { CHARS_PER_TOKEN, sizeOf, sizeOfAll } from '../../transcript/size.js';
import { type Compaction, conversationOf, shownBy } from '../../transcript/view.js';
import type { LoopContext } from '../context.js';
import { LEAST_CHARS, largest } from './plan.js';
import { gaugeOf, summaryWindowOf } from './window.js';

/** Shares of the window: of all that is summarised at once, and of one message that is no result. */
const MATERIAL = 0.55;
const ONE_MESSAGE = 0.1;

interface Material {
  /** A valid history: the kept messages, the summary so far, and the oldest turns after it. */
  messages: Message[];
  /** The place at which they end. */
  end: number;
  allowed: number;
}

/**
 * What the next summary is made from. It has as much of each result as fits, also of those that were hidden.
 * Turns that do not fit are left for a further summary, so a history of any length can be taken in.
 */
export function materialFor(context: LoopContext, compaction: Compaction): Material {
  const { from, hiddenBefore, kept } = compaction;
  const conversation = conversationOf(context.messages);
  // None of this call was in the last one, so it goes by that call's plain ratio, which errs on the safe side.
  const { measured } = gaugeOf(context);
  const windowSize = summaryWindowOf(context) * (measured ? measured.size / measured.tokens : CHARS_PER_TOKEN);
  const allowed = Math.floor(windowSize * MATERIAL);
  const short = (message: Message, resultChars: number): Message =>
    cutMessage(
      withoutAttachments(message),
      message.role === 'tool' ? resultChars : Math.floor(windowSize * ONE_MESSAGE),
    );
  const head = shownBy({ ...compaction, length: from }, conversation, context.failedCallIds).map(({ at, message }) =>
    at === undefined ? message : short(message, 0),
  );

  let end = from;
  let size = sizeOfAll(head);
  let takesAny = false;
  for (let at = from; at < hiddenBefore; at++) {
    size += sizeOf(short(conversation[at] as Message, LEAST_CHARS));
    if (size > allowed && takesAny) break;
    if (conversation[at + 1]?.role === 'tool') continue;
    end = at + 1;
    takesAny ||= !kept.includes(at);
  }
  const turns = conversation.slice(from, end);
  const cutTo = (chars: number): Message[] => [...head, ...turns.map((message) => short(message, chars))];
  return {
    messages: cutTo(largest(LEAST_CHARS, allowed, (chars) => sizeOfAll(cutTo(chars)) <= allowed)),
    end,
    allowed,
  };
}
