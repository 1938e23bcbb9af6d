import { memoized } from '../internal/memoized.js';
import type { ContentPart, Message, ToolDeclaration } from './message.js';
import { attachmentOf } from './prompt.js';
import { partsOfResult } from './read-message.js';

/** Sizes are in characters of English, of which about this many make a token. */
export const CHARS_PER_TOKEN = 4;
/** What a chat template puts around a message or a call. */
const FRAME = 8 * CHARS_PER_TOKEN;
/** An image costs by its pixels and not by its bytes, and providers scale a large one down to about this. */
const ATTACHMENT_SIZE: number = 1500 * CHARS_PER_TOKEN;

/** Messages and tools never change, so each is measured once. */
const sizeOfTool = memoized((tool: ToolDeclaration) => sizeOfText(JSON.stringify(tool)));

export const sizeOf = memoized((message: Message): number => {
  const calls = message.role === 'assistant' ? (message.tool_calls ?? []) : [];
  const called = calls.reduce((sum, call) => sum + FRAME + sizeOfText(call.function.name + call.function.arguments), 0);
  return partsOf(message).reduce((sum, part) => sum + sizeOfPart(part), FRAME + called);
});

export function sizeOfAll(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + sizeOf(message), 0);
}

export function sizeOfTools(tools: readonly ToolDeclaration[]): number {
  return tools.reduce((sum, tool) => sum + sizeOfTool(tool), 0);
}

/** A message's content as parts, whichever way it holds them. */
export function partsOf(message: Message): ContentPart[] {
  if (Array.isArray(message.content)) return message.content;
  return (
    (message.role === 'tool' ? partsOfResult(message) : undefined) ?? [{ type: 'text', text: message.content ?? '' }]
  );
}

export function sizeOfPart(part: ContentPart): number {
  if (part.type === 'text') return sizeOfText(part.text);
  const isText = part.type === 'file' && attachmentOf(part)?.mimeType?.startsWith('text/');
  return isText ? Math.ceil((part.file.file_data?.length ?? 0) * 0.75) : ATTACHMENT_SIZE;
}

/** Other scripts take about a token for each character or two. */
function sizeOfText(text: string): number {
  return text.length + 2 * text.replace(/\p{ASCII}+/gu, '').length;
}
