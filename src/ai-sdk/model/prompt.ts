import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { Fields } from '../../internal/json.js';
import { type ContentPart, legalName, type Message, type ToolMessage } from '../../transcript/message.js';
import { toResultPart, toUserPart, type Version } from './files.js';
import { partsOf } from './layout.js';

/** Who is to read a prompt. */
export interface Reader {
  version: Version;
  /** Whose reasoning it takes back. */
  signer?: string;
  /** Whether a tool's result can hold images and files. Otherwise they follow the results, in a user message. */
  takesFilesInResults: boolean;
}

/** A transcript, as the AI SDK's messages. */
export function toPrompt(
  messages: readonly Message[],
  failedCallIds: readonly string[],
  { version, signer, takesFilesInResults }: Reader,
): LanguageModelV4Prompt {
  const failed = new Set(failedCallIds);
  const names = new Map<string, string>();
  const prompt: { role: string; content: string | object[] }[] = [];
  /** The results of the latest reply share one message, as Gemini demands. */
  let results: Fields[] = [];
  let attached: Fields[] = [];

  function addResult({ tool_call_id: id, content, parts = [] }: ToolMessage & { parts?: ContentPart[] }): void {
    const toolName = names.get(id);
    const holdsFiles = parts.length > 0 && takesFilesInResults && !failed.has(id);
    const text: ContentPart[] = content ? [{ type: 'text', text: content }] : [];
    const output = holdsFiles
      ? { type: 'content', value: [...text, ...parts].map((part) => toResultPart(part, version)) }
      : { type: failed.has(id) ? 'error-text' : 'text', value: content };
    if (results.length === 0) prompt.push({ role: 'tool', content: results });
    results.push({ type: 'tool-result', toolCallId: id, toolName, output });
    if (holdsFiles || parts.length === 0) return;
    if (attached.length === 0) prompt.push({ role: 'user', content: attached });
    const label = { type: 'text', text: `Attached to the result of ${toolName} (${id}):` };
    attached.push(label, ...parts.map((part) => toUserPart(part, version)));
  }

  for (const message of messages) {
    if (message.role === 'tool') {
      addResult(message);
    } else if (message.role === 'assistant') {
      [results, attached] = [[], []];
      for (const call of message.tool_calls ?? []) names.set(call.id, legalName(call.function.name));
      prompt.push({ role: 'assistant', content: partsOf(message, signer) });
    } else if (message.role === 'user') {
      const { content } = message;
      const parts: ContentPart[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
      prompt.push({ role: 'user', content: parts.map((part) => toUserPart(part, version)) });
    } else {
      prompt.push({ role: 'system', content: message.content });
    }
  }
  return prompt as LanguageModelV4Prompt;
}
