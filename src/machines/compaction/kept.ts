import type { LogEntry } from '../../transcript/log.js';
import { isSystem, type Message } from '../../transcript/message.js';
import { sizeOf } from '../../transcript/size.js';

/** The places of the messages that no compaction leaves out. */
interface Kept {
  /** These are never cut either: a model must not act on half of what it was asked. */
  whole: number[];
  all: number[];
}

/**
 * The run's task, the person's latest message, any further system prompt, each rule's latest instructions and the
 * run's last failed verdict.
 * A conversation's first message often sets the task of every later run, so it stays too, if it is small.
 */
export function keptOf(log: readonly LogEntry[], conversation: readonly Message[], smallSize: number): Kept {
  let prompts: Message[] = [];
  let verdict: Message | undefined;
  const phases = new Map<string, Message>();
  for (const entry of log) {
    if (entry.type === 'prompt') prompts.push(entry.message);
    else if (entry.type === 'note' && entry.rule) phases.set(entry.rule, entry.message);
    else if (entry.type === 'note' && entry.isVerdict) verdict = entry.message;
    else if (entry.type === 'run') {
      prompts = [];
      verdict = undefined;
    }
  }
  const first = conversation.find(({ role }) => role === 'user');
  const whole = [prompts[0], prompts.at(-1), ...phases.values(), ...conversation.filter(isSystem)];
  const placesOf = (messages: (Message | undefined)[]): number[] => {
    const wanted = new Set(messages);
    return [...conversation.keys()].filter((at) => wanted.has(conversation[at]));
  };
  return {
    whole: placesOf(whole),
    all: placesOf([...whole, verdict, first && sizeOf(first) <= smallSize ? first : undefined]),
  };
}
