import { type Check, expecting, listOf, oneOf, shape, someText } from '../internal/check.js';
import { defined } from '../internal/json.js';
import type { ContentPart, UserMessage } from './message.js';

/** What a run is asked: a text, or ordered parts. */
export type Prompt = string | readonly PromptPart[];

/** A piece of a prompt. `data` is base64. */
export type PromptPart = { type: 'text'; text: string } | AttachedPart;

type AttachedPart = { type: Attachment['type']; mimeType: string; name?: string } & (
  | { data: string; url?: undefined }
  | { url: string; data?: undefined }
);

/** What a provider is told of a part, to say whether it can carry it. */
export interface Attachment {
  type: 'image' | 'file' | 'audio';
  source: 'data' | 'url';
  /** Unknown for a URL that comes from a history. */
  mimeType?: string;
}

// Neither check prints the value: data may be megabytes long, and a URL may be signed.
const someBase64: Check = (value, path) => {
  if (typeof value === 'string' && value.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(value)) return;
  throw new TypeError(`${path} must be base64 text, with no "data:" prefix or line breaks.`);
};
const aUrl: Check = (value, path) => {
  if (typeof value === 'string' && /^https?:\/\/\S+$/i.test(value)) return;
  throw new TypeError(`${path} must be an http or https URL; pass anything else as base64 in data.`);
};

const aType = oneOf(['text', 'image', 'file', 'audio']);
const aMimeType = expecting(
  'a media type such as "image/png"',
  (value) => typeof value === 'string' && /^[\w.+-]+\/[\w.+-]+$/.test(value),
);
const aTextPart = shape({ type: aType, text: someText }, ['text']);
const anAttachedPart = shape({ type: aType, mimeType: aMimeType, data: someBase64, url: aUrl, name: someText }, [
  'mimeType',
]);

const aPart: Check = (value, path) => {
  const { type, mimeType, data, url } = (value ?? {}) as Partial<Record<keyof AttachedPart, string>>;
  aType(type, `${path}.type`);
  if (type === 'text') return aTextPart(value, path);
  anAttachedPart(value, path);
  if ((data === undefined) === (url === undefined)) throw new TypeError(`${path} needs either data or url.`);
  if (type !== 'file' && !mimeType?.toLowerCase().startsWith(`${type}/`)) {
    throw new TypeError(`${path} has the type "${type}" but the mimeType "${mimeType}"; change one of them.`);
  }
  if (type === 'audio' && url !== undefined) {
    throw new TypeError(`${path} is audio given by url, which no protocol carries; pass it as base64 in data.`);
  }
};

export const aPrompt: Check = (value, path) => {
  if (!Array.isArray(value)) return someText(value, path);
  if (value.length === 0) throw new TypeError(`${path} is an empty list; give a text or at least one part.`);
  listOf(aPart)(value, path);
};

export function toUserMessage(prompt: Prompt): UserMessage {
  return { role: 'user', content: typeof prompt === 'string' ? prompt : prompt.map(toContentPart) };
}

const AUDIO_FORMATS: Record<string, string> = { mpeg: 'mp3', wave: 'wav', 'x-wav': 'wav', 'vnd.wave': 'wav' };

export function toContentPart(part: PromptPart): ContentPart {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const mimeType = part.mimeType.toLowerCase();
  const subtype = mimeType.slice(mimeType.indexOf('/') + 1);
  const url = part.url ?? `data:${mimeType};base64,${part.data}`;
  if (part.type === 'image') return { type: 'image_url', image_url: { url } };
  if (part.type === 'audio') {
    return { type: 'input_audio', input_audio: { data: part.data ?? '', format: AUDIO_FORMATS[subtype] ?? subtype } };
  }
  if (part.url) return { type: 'file', file: defined({ filename: part.name, file_url: url }) };
  // OpenAI refuses inline data that has no file name.
  return {
    type: 'file',
    file: { filename: part.name ?? `file.${subtype === 'plain' ? 'txt' : subtype}`, file_data: url },
  };
}

/** The attachment in a part of a prompt or of a message, or undefined for text. */
export function attachmentOf(part: PromptPart | ContentPart): Attachment | undefined {
  if ('mimeType' in part)
    return { mimeType: part.mimeType.toLowerCase(), ...attachmentOf(toContentPart(part)) } as Attachment;
  if (part.type === 'input_audio')
    return { type: 'audio', source: 'data', mimeType: `audio/${part.input_audio.format}` };
  if (part.type !== 'image_url' && part.type !== 'file') return undefined;
  const type = part.type === 'file' ? 'file' : 'image';
  const url = part.type === 'file' ? (part.file.file_url ?? part.file.file_data) : part.image_url.url;
  const mimeType = url && splitDataUrl(url)?.mimeType;
  return mimeType ? { type, source: 'data', mimeType } : { type, source: 'url' };
}

export function splitDataUrl(url: string): { mimeType: string; data: string } | undefined {
  const head = /^data:([^;,]+)[^,]*;base64,/.exec(url);
  return head ? { mimeType: head[1] as string, data: url.slice(head[0].length) } : undefined;
}
