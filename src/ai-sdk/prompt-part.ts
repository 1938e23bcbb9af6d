import { defined } from '../internal/json.js';
import { type PromptPart, splitDataUrl } from '../transcript/prompt.js';

/** A file as the AI SDK's messages hold it. `url` may be a `data:` URL. */
export interface FileLink {
  url: string;
  mediaType: string;
  filename?: string;
}

export function toPromptPart({ url, mediaType, filename }: FileLink): PromptPart {
  // The AI SDK allows "image" and "image/*" for a type that is not known, and a browser gives none for an odd file.
  const [kind, subtype = '*'] = (mediaType || 'application/octet-stream').toLowerCase().split(/[/;]/);
  const inline = splitDataUrl(url);
  return defined({
    type: kind === 'image' || kind === 'audio' ? kind : 'file',
    mimeType: `${kind}/${subtype === '*' ? 'unknown' : subtype}`,
    name: filename || undefined,
    ...(inline ? { data: inline.data } : { url }),
  });
}
