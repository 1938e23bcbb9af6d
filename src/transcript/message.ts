import { type Fields, fieldsOf, tryParse } from '../internal/json.js';

/** One entry of a transcript. It has the Chat Completions shape under every style. */
export type Message = SystemMessage | UserMessage | AssistantMessage | ToolMessage;

export interface SystemMessage {
  role: 'system' | 'developer';
  content: string;
}

export interface UserMessage {
  role: 'user';
  content: string | ContentPart[];
}

/** A part of a user message. Inline data is a `data:` URL, except for audio. */
export type ContentPart =
  | { type: 'text'; text: string }
  | { type: 'image_url'; image_url: { url: string } }
  | { type: 'file'; file: { filename?: string; file_data?: string; file_url?: string } }
  | { type: 'input_audio'; input_audio: { data: string; format: string } };

/** A reply of the model, as a transcript holds it. */
export interface AssistantMessage {
  role: 'assistant';
  content: string | null;
  tool_calls?: MessageToolCall[];
  /** Reasoning and signatures. They go back to the provider and model that `origin` names, and to no other. */
  native?: { origin: string; data: unknown };
}

/** A tool call in an assistant message. */
export interface MessageToolCall {
  id: string;
  type: 'function';
  /** `arguments` is a JSON text. */
  function: { name: string; arguments: string };
}

export interface ToolMessage {
  role: 'tool';
  tool_call_id: string;
  content: string;
  /** The images and files that the tool gave. */
  parts?: ContentPart[];
}

/** A tool as the model is told of it, in the Chat Completions shape. */
export interface ToolDeclaration {
  type: 'function';
  function: { name: string; description: string; parameters: Fields };
}

/** Whether the model may call a tool, may not, must call one, or must call the one of this name. */
export type ToolChoice = 'auto' | 'none' | 'required' | { name: string };

export function isSystem(message: Message | undefined): message is SystemMessage {
  return message?.role === 'system' || message?.role === 'developer';
}

/** A call's arguments for a protocol that takes only an object, whatever a model wrote. */
export function argumentsOf(call: MessageToolCall): Fields {
  return fieldsOf(tryParse(call.function.arguments));
}

/** A name that servers accept in a history, whatever a model wrote. */
export function legalName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}
