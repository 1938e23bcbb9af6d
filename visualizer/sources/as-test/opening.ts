import { defined, type Fields } from '../../../src/internal/json.js';
import type { RecordedRun } from '../../../src/testing/replay-run/recorded-run.js';
import { isSystem, type Message } from '../../../src/transcript/message.js';
import { callsIn } from './replies.js';

/** A text is never cut within this many characters. */
const UNCUT_CHARS = 199;

/** How a run began, given its input and the transcript as it stood before the run's first reply. */
export function openingOf(input: Fields, before: Message[]): Pick<RecordedRun, 'prompt' | 'history' | 'earlier'> {
  const at = input.prompt === undefined ? -1 : before.findLastIndex(says(input.prompt));
  const past = (at === -1 ? before : before.slice(0, at)).filter((message) => !isSystem(message)).map(asGiven);
  return defined({
    prompt: input.prompt === undefined ? undefined : textIn(before[at]?.content ?? input.prompt),
    [input.history === undefined ? 'earlier' : 'history']: past.length > 0 ? past : undefined,
  });
}

/** Finds a prompt in the transcript, which has it whole, from a copy that may be cut. */
export function says(prompt: unknown): (message: Message) => boolean {
  const start = textIn(prompt).slice(0, UNCUT_CHARS);
  return ({ role, content }) => role === 'user' && textIn(content).startsWith(start);
}

/** Attachments are left out, since a recording holds only the start of their data. */
export function textIn(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return (content as Fields[]).flatMap(({ text }) => (typeof text === 'string' ? text : [])).join('\n') || '(attached)';
}

function asGiven(message: Message): Message {
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.tool_call_id, content: message.content };
  if (message.role !== 'assistant') return { role: 'user', content: textIn(message.content) };
  const calls = callsIn(message).map(({ id, type, function: { name, arguments: args } }) => ({
    id,
    type,
    // A recording holds them parsed.
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  return { role: 'assistant', content: message.content, ...(calls.length > 0 && { tool_calls: calls }) };
}
