// Attachments are the one part of a prompt whose shape differs between AI SDK 6 and 7.

import { defined, type Fields } from '../../internal/json.js';
import type { ContentPart } from '../../transcript/message.js';
import { type Attachment, splitDataUrl } from '../../transcript/prompt.js';

/** A model's `specificationVersion`, which is `v3` in AI SDK 6 and `v4` in AI SDK 7. */
export type Version = 'v3' | 'v4';

type Attached = Exclude<ContentPart, { type: 'text' }>;

interface File {
  mediaType: string;
  filename?: string;
  /** Base64, or where the provider finds it. We download nothing. */
  data: string | URL;
}

const PDF = 'application/pdf';

/** A transcript keeps no media type for a URL, and a provider must be told one. */
export function canCarry({ type, source, mimeType = PDF }: Attachment): boolean {
  return type !== 'file' || source === 'data' || mimeType === PDF;
}

export function toUserPart(part: ContentPart, version: Version): Fields {
  if (part.type === 'text') return part;
  const { data, ...file } = fileOf(part);
  const tagged = typeof data === 'string' ? { type: 'data', data } : { type: 'url', url: data };
  return { type: 'file', ...file, data: version === 'v3' ? data : tagged };
}

export function toResultPart(part: ContentPart, version: Version): Fields {
  if (part.type === 'text' || version === 'v4') return toUserPart(part, version);
  const { data, ...file } = fileOf(part);
  const kind = part.type === 'image_url' ? 'image' : 'file';
  return typeof data === 'string' ? { type: `${kind}-data`, ...file, data } : { type: `${kind}-url`, url: data.href };
}

function fileOf(part: Attached): File {
  if (part.type === 'input_audio') {
    const { data, format } = part.input_audio;
    return { mediaType: `audio/${format === 'mp3' ? 'mpeg' : format}`, data };
  }
  const isImage = part.type === 'image_url';
  const source = isImage ? part.image_url.url : (part.file.file_url ?? part.file.file_data ?? '');
  const named = defined({ filename: isImage ? undefined : part.file.filename });
  const inline = splitDataUrl(source);
  if (inline) return { ...named, mediaType: inline.mimeType, data: inline.data };
  const url = new URL(source);
  return { ...named, mediaType: isImage ? imageTypeOf(url) : PDF, data: url };
}

function imageTypeOf({ pathname }: URL): string {
  const extension = /\.(png|jpe?g|gif|webp)$/.exec(pathname.toLowerCase())?.[1];
  return `image/${extension === 'jpg' ? 'jpeg' : (extension ?? '*')}`;
}
