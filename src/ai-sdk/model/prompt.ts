import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { Fields } from '../../internal/json.js';
import { legalName, type Message, type ToolMessage } from '../../transcript/message.js';
import { partsOf } from '../../transcript/size.js';
import { toResultPart, toUserPart, type Version } from './files.js';
import { replyParts } from './layout.js';

/** Who is to read a prompt. */
export interface Reader {
  version: Version;
  /** Whose reasoning it takes back. */
  signer?: string;
}

/** A transcript, as the AI SDK's messages. */
export function toPrompt(
  messages: readonly Message[],
  failedCallIds: readonly string[],
  { version, signer }: Reader,
): LanguageModelV4Prompt {
  const failed = new Set(failedCallIds);
  const names = new Map<string, string>();
  const prompt: { role: string; content: string | object[] }[] = [];
  /** The results of the latest reply share one message, as Gemini demands. */
  let results: Fields[] = [];

  function addResult(message: ToolMessage): void {
    const { tool_call_id: id, content } = message;
    const output = message.parts
      ? { type: 'content', value: partsOf(message).map((part) => toResultPart(part, version)) }
      : { type: failed.has(id) ? 'error-text' : 'text', value: content };
    if (results.length === 0) prompt.push({ role: 'tool', content: results });
    results.push({ type: 'tool-result', toolCallId: id, toolName: names.get(id), output });
  }

  for (const message of messages) {
    if (message.role === 'tool') {
      addResult(message);
    } else if (message.role === 'assistant') {
      results = [];
      for (const call of message.tool_calls ?? []) names.set(call.id, legalName(call.function.name));
      prompt.push({ role: 'assistant', content: replyParts(message, signer) });
    } else if (message.role === 'user') {
      prompt.push({ role: 'user', content: partsOf(message).map((part) => toUserPart(part, version)) });
    } else {
      prompt.push({ role: 'system', content: message.content });
    }
  }
  return prompt as LanguageModelV4Prompt;
}
