import type { Base64ImageSource, DocumentBlockParam, ImageBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { ContentPart } from '../../transcript/message.js';
import { type Attachment, attachmentOf, splitDataUrl } from '../../transcript/prompt.js';
import { ModelError } from '../model-error.js';

type ImageType = Base64ImageSource['media_type'];

const IMAGE_TYPES: readonly string[] = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'] satisfies ImageType[];
const PDF = 'application/pdf';
const TEXT = 'text/plain';

export function accepts({ type, source, mimeType }: Attachment): boolean {
  if (type === 'audio') return false;
  if (mimeType === undefined) return source === 'url';
  if (type === 'image') return IMAGE_TYPES.includes(mimeType);
  return mimeType === PDF || (mimeType === TEXT && source === 'data');
}

/** The block for an attached part. A hook may have added the part after the prompt was checked. */
export function attachmentBlock(part: ContentPart): { type: 'image' | 'document' } {
  const attachment = attachmentOf(part);
  if (attachment && accepts(attachment)) {
    if (part.type === 'image_url') return imageBlock(part.image_url.url);
    if (part.type === 'file') {
      const { filename, file_url, file_data } = part.file;
      const url = file_url ?? file_data;
      if (url) return documentBlock(url, filename);
    }
  }
  throw unsupported(`the anthropic style cannot carry this ${attachment?.mimeType ?? part.type} part`);
}

function imageBlock(url: string): ImageBlockParam {
  const inline = splitDataUrl(url);
  if (!inline) return { type: 'image', source: { type: 'url', url } };
  return { type: 'image', source: { type: 'base64', media_type: inline.mimeType as ImageType, data: inline.data } };
}

function documentBlock(url: string, title: string | undefined): DocumentBlockParam {
  const inline = splitDataUrl(url);
  const head = { type: 'document', title } as const;
  if (!inline) return { ...head, source: { type: 'url', url } };
  if (inline.mimeType === PDF) return { ...head, source: { type: 'base64', media_type: PDF, data: inline.data } };
  return { ...head, source: { type: 'text', media_type: TEXT, data: decodeText(inline.data, title) } };
}

function decodeText(base64: string, name = 'in the prompt'): string {
  try {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw unsupported(`the text file ${name} is not UTF-8; convert it before you attach it`);
  }
}

function unsupported(message: string): ModelError {
  return new ModelError(message, { code: 'unsupported_part', retryable: false });
}
