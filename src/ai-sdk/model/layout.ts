// A transcript holds a reply's text and calls. Its layout, the `native` data, holds the rest that a provider wants back.
import type {
  LanguageModelV4Content,
  LanguageModelV4Message,
  LanguageModelV4ToolCallPart,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import { defined } from '../../internal/json.js';
import { type AssistantMessage, argumentsOf, legalName, type MessageToolCall } from '../../transcript/message.js';

const VERSION = 1;

/** A part of a reply, in its place. `providerOptions` holds its signature. */
type Slot = { providerOptions?: SharedV4ProviderOptions } & (
  | { type: 'text'; chars: number }
  | { type: 'tool-call' }
  | { type: 'reasoning'; text: string }
  | { type: 'custom'; kind: `${string}.${string}` }
);

interface Layout {
  version: typeof VERSION;
  /** The provider and model that signed the parts. */
  signer: string;
  parts: Slot[];
}

type AssistantParts = Extract<LanguageModelV4Message, { role: 'assistant' }>['content'];

/** There is none if the message says it all. */
export function layoutOf(content: readonly LanguageModelV4Content[], signer: string): Layout | undefined {
  const parts = content.flatMap((part): Slot[] => {
    const signed = defined({ providerOptions: part.providerMetadata });
    if (part.type === 'text') return [{ type: part.type, chars: part.text.length, ...signed }];
    if (part.type === 'reasoning') return [{ type: part.type, text: part.text, ...signed }];
    if (part.type === 'custom') return [{ type: part.type, kind: part.kind, ...signed }];
    return part.type === 'tool-call' ? [{ type: part.type, ...signed }] : [];
  });
  const isNeeded = parts.some(({ type, providerOptions }) => type === 'reasoning' || providerOptions);
  return isNeeded ? { version: VERSION, signer, parts } : undefined;
}

/** The parts of a reply as the model gave them. A hook may have changed the message since, and then the message wins. */
export function replyParts({ content, tool_calls = [], native }: AssistantMessage, signer?: string): AssistantParts {
  const layout = native?.data as Partial<Layout> | null | undefined;
  const slots = (layout?.version === VERSION && layout.signer === signer && layout.parts) || [];
  let text = content ?? '';
  const calls = tool_calls.map(toCallPart);
  const isTextIntact = slots.reduce((sum, slot) => sum + (slot.type === 'text' ? slot.chars : 0), 0) === text.length;

  const parts = slots.flatMap((slot): AssistantParts => {
    if (slot.type === 'tool-call') return calls.splice(0, 1).map((call) => ({ ...call, ...slot }));
    if (slot.type !== 'text') return [slot];
    if (!isTextIntact) return [];
    const { chars, ...rest } = slot;
    const part = { ...rest, text: text.slice(0, chars) };
    text = text.slice(chars);
    // Gemini may sign an empty text, which other providers refuse.
    return part.text || part.providerOptions ? [part] : [];
  });
  const firstCall = parts.findIndex(({ type }) => type === 'tool-call');
  if (text) parts.splice(firstCall === -1 ? parts.length : firstCall, 0, { type: 'text', text });
  return [...parts, ...calls];
}

function toCallPart(call: MessageToolCall): LanguageModelV4ToolCallPart {
  return { type: 'tool-call', toolCallId: call.id, toolName: legalName(call.function.name), input: argumentsOf(call) };
}
