import type { ToolResult } from '../domain/tool-result.js';
import { type Fields, stringify } from '../internal/json.js';
import { describe } from '../internal/text.js';
import type { PromptPart } from '../transcript/prompt.js';
import { toPromptPart } from './prompt-part.js';

/** All of a value is the output, even if it has a field that is called `output` or `isError`. */
export function asOutput(value: unknown, isError = false): ToolResult {
  return { output: typeof value === 'string' ? value : (stringify(value) ?? ''), isError };
}

/** Reads what a tool's `toModelOutput` gives, in AI SDK 6 or 7. */
export function fromModelOutput(given: unknown): ToolResult {
  const { type, value, reason } = given as Fields;
  if (type === 'execution-denied') return asOutput(reason ?? 'The call was denied.', true);
  if (type !== 'content') return asOutput(value, String(type).startsWith('error'));
  const all = (value as Fields[]).map(partOf);
  const output = all.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  const parts = all.filter((part) => part.type !== 'text');
  return { output, isError: false, ...(parts.length > 0 && { parts }) };
}

function partOf(part: Fields): PromptPart {
  const tagged = (part.type === 'file' ? part.data : part) as Fields;
  if (tagged.type === 'text') return { type: 'text', text: tagged.text as string };
  const { mediaType = part.type === 'image-url' ? 'image' : 'application/pdf', filename } = part;
  const file = { mediaType: mediaType as string, filename: filename as string | undefined };
  if (tagged.url) return toPromptPart({ ...file, url: (tagged.url as URL | string).toString() });
  if (tagged.data) return toPromptPart({ ...file, url: `data:${file.mediaType};base64,${base64Of(tagged.data)}` });
  throw new TypeError(`its toModelOutput gave a part of the type ${describe(tagged.type)}, which has no data or URL.`);
}

function base64Of(data: unknown): string {
  if (typeof data === 'string') return data;
  return btoa(Array.from(new Uint8Array(data as ArrayBuffer), (byte) => String.fromCharCode(byte)).join(''));
}
