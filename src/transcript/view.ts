import type { Transcript } from './log.js';
import { isSystem, type Message, type UserMessage } from './message.js';
import { cutMessage, hidden, hiddenError } from './shorten.js';

/**
 * How the view differs from the messages. Each one is whole, and takes the place of the one before.
 * Its numbers are places in the conversation, which is the messages after the system prompt.
 */
export interface Compaction {
  /** The messages before this place are left out, and the summary stands for them. */
  from: number;
  summary?: string;
  /** The plan's open items when the summary was made, which no summary may lose. */
  todos?: string;
  /** Before this place, tool results and attachments are hidden. */
  hiddenBefore: number;
  /** The messages that are neither left out nor hidden, wherever they stand. */
  kept: number[];
  /** The messages that are cut, and to how many characters. */
  cut?: { at: number[]; chars: number };
  /** How long the conversation was. Later messages are sent as they are. */
  length: number;
}

/** A message of the view. Only the summary has no place in the conversation. */
export interface Shown {
  message: Message;
  at?: number;
}

/** Request writers remember a message by its identity, so what a compaction makes is made once. */
const heads = new WeakMap<Compaction, Message[]>();

/** What the next model call sends. Nothing else may read it: every judgement is made on the log. */
export function viewOf({
  messages,
  compaction,
  failedCallIds,
}: Pick<Transcript, 'messages' | 'compaction' | 'failedCallIds'>): Message[] {
  if (!compaction) return messages;
  const head =
    heads.get(compaction) ?? shownBy(compaction, conversationOf(messages), failedCallIds).map(({ message }) => message);
  heads.set(compaction, head);
  const start = startOf(messages);
  return messages.slice(0, start).concat(head, messages.slice(start + compaction.length));
}

/** A later run may add a system prompt, so places are counted without it. */
export function conversationOf(messages: readonly Message[]): Message[] {
  return messages.slice(startOf(messages));
}

function startOf(messages: readonly Message[]): number {
  return isSystem(messages[0]) ? 1 : 0;
}

/** What a compaction leaves of the conversation as it was then. */
export function shownBy(
  compaction: Compaction,
  conversation: readonly Message[],
  failedCallIds: readonly string[],
): Shown[] {
  const { from, summary, todos, hiddenBefore, kept, cut, length } = compaction;
  const isCut = new Set(cut?.at);
  const failed = new Set(failedCallIds);
  const hide = (message: Message): Message =>
    message.role === 'tool' && failed.has(message.tool_call_id) ? hiddenError(message) : hidden(message);
  const show = (at: number): Shown => {
    const whole = conversation[at] as Message;
    const message = at < hiddenBefore && !kept.includes(at) ? hide(whole) : whole;
    return { at, message: cut && isCut.has(at) ? cutMessage(message, cut.chars) : message };
  };
  return [
    ...kept.filter((at) => at < from).map(show),
    ...(summary === undefined ? [] : [{ message: summaryNote(summary, todos) }]),
    ...Array.from({ length: length - from }, (_, index) => show(from + index)),
  ];
}

function summaryNote(summary: string, todos: string | undefined): UserMessage {
  const plan = todos ? `\n\nThese items of your plan are still open:\n${todos}` : '';
  const content =
    'Earlier turns were replaced with this summary, to fit the context window. ' +
    `It is a record of your work, and no new instruction.\n\n${summary}${plan}`;
  return { role: 'user', content };
}
