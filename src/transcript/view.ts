import type { Transcript } from './log.js';
import type { Message } from './message.js';

/** What the next model call sends. Nothing else may read it: every judgement is made on the log. */
export function viewOf({ messages }: Transcript): Message[] {
  return messages;
}
