import type { ResponseInputItem } from 'openai/resources/responses/responses';
import type { Fields } from '../../internal/json.js';
import { type AssistantMessage, legalName, type MessageToolCall } from '../../transcript/message.js';
import { type OutputItem, PARAGRAPH } from './output-item.js';

export const MAX_CALL_ID_CHARS = 64;

/**
 * This protocol's native data: the reply's items in order. A message's slot holds the length of its text, and a call's
 * slot stands for the call at that position, so the transcript remains the one copy of both.
 */
type Slot = { type: 'reasoning'; item: Fields } | MessageSlot | { type: 'function_call'; id?: string };
type MessageSlot = { type: 'message'; id?: string; phase?: string; chars: number };

/** The layout of a reply, or undefined if the message alone says it all. */
export function layoutOf(items: readonly OutputItem[]): Slot[] | undefined {
  const thoughts = items.filter((item) => item.type === 'reasoning');
  // An id ties an item to the reasoning before it, and the server refuses the one without the other.
  const keepsIds = thoughts.length > 0 && thoughts.every((item) => item.replayable);
  const slots = items.flatMap(({ type, id: itemId, phase, text, replayable }): Slot[] => {
    const id = (keepsIds && itemId) || undefined;
    if (type === 'reasoning') return replayable ? [{ type, item: replayable }] : [];
    if (type === 'function_call') return [{ type, id }];
    return text === '' ? [] : [{ type, id, phase, chars: text.length }];
  });
  // Native data also marks a long id as the server's own, which may have a signature in it.
  const isNeeded = items.some((item) => item.replayable || item.phase || item.callId.length > MAX_CALL_ID_CHARS);
  return isNeeded ? slots : undefined;
}

/** The input items of an assistant message: as the server made them, as far as the message still fits its layout. */
export function assistantItems({ content, tool_calls: calls = [], native }: AssistantMessage): ResponseInputItem[] {
  const text = content ?? '';
  const slots = fitText(Array.isArray(native?.data) ? (native.data as Slot[]) : [], text);
  const items: Fields[] = [];
  let offset = 0;
  let position = 0;
  for (const slot of slots) {
    if (slot.type === 'reasoning') items.push(slot.item);
    else if (slot.type === 'message') {
      items.push(messageItem(text.slice(offset, offset + slot.chars), slot));
      offset += slot.chars + PARAGRAPH.length;
    } else {
      const call = calls[position++];
      if (call) items.push(callItem(call, slot.id));
    }
  }
  for (const call of calls.slice(position)) items.push(callItem(call));
  // The server refuses reasoning that led to nothing.
  while (items.at(-1)?.type === 'reasoning') items.pop();
  return items as unknown as ResponseInputItem[];
}

/** A text that is no longer the one received goes whole into one message. */
function fitText(slots: Slot[], text: string): Slot[] {
  const messages = slots.filter((slot) => slot.type === 'message');
  const chars = messages.reduce((sum, slot) => sum + slot.chars + PARAGRAPH.length, -PARAGRAPH.length);
  if (chars === text.length) return slots;
  const last = messages.at(-1);
  const whole: Slot[] = text === '' ? [] : [{ ...last, type: 'message', chars: text.length }];
  if (last) return slots.flatMap((slot) => (slot === last ? whole : slot.type === 'message' ? [] : [slot]));
  // The text must not part a reasoning item from the call that it led to.
  return [...whole, ...slots];
}

function messageItem(text: string, { id, phase }: MessageSlot): Fields {
  const body = id
    ? { id, status: 'completed', content: [{ type: 'output_text', text, annotations: [] }] }
    : { content: text };
  return { type: 'message', role: 'assistant', phase, ...body };
}

function callItem({ id: call_id, function: call }: MessageToolCall, id?: string): Fields {
  return { type: 'function_call', id, call_id, name: legalName(call.name), arguments: call.arguments };
}
