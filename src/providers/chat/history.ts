import { mapGrowing } from '../../internal/growing.js';
import { isSystem, type Message } from '../../transcript/message.js';
import type { Dialect } from './dialect.js';
import { NO_REPLY, wireMessage } from './message.js';

/** Gives the JSON text of each message of a request. */
export type HistoryWriter = (messages: readonly Message[]) => readonly string[];

/** What is written for a message depends on nothing after it, so each request extends the one before. */
export function historyWriter(dialect: Dialect): HistoryWriter {
  const encode = (message: Message): string => JSON.stringify(wireMessage(message, dialect));
  // Each request repeats the transcript, and to encode all of it each time would be most of a long run's work.
  const encodeAll = mapGrowing(encode);
  if (!dialect.alternates) return encodeAll;
  const noReply = encode({ role: 'assistant', content: NO_REPLY });
  const noPrompt = encode({ role: 'user', content: '(no message)' });
  return (messages) => {
    const texts = encodeAll(messages);
    const turnsAt = messages.findIndex((message) => !isSystem(message));
    const opening = messages.slice(0, Math.max(turnsAt, 0)).filter(isSystem);
    const joined = opening.map(({ content }) => content).join('\n\n');
    const written = opening.length > 1 ? [encode({ role: 'system', content: joined })] : texts.slice(0, opening.length);
    let last: Message['role'] | undefined;
    for (const [at, message] of messages.entries()) {
      if (at < opening.length) continue;
      const isLate = isSystem(message);
      const role = isLate ? 'user' : message.role;
      if (role === 'user' && (last === 'user' || last === 'tool')) written.push(noReply);
      if (role === 'assistant' && (last === 'assistant' || last === undefined)) written.push(noPrompt);
      written.push(isLate ? encode({ role: 'user', content: message.content }) : (texts[at] as string));
      last = role;
    }
    return written;
  };
}
