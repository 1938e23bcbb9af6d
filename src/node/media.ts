import type { PromptPart } from '../transcript/prompt.js';

/** In base64 this is the 5 MB that Anthropic takes of an image. */
export const MAX_MEDIA_BYTES = 3_750_000;

/** The kinds that models commonly read, by how their files begin. */
const SIGNATURES: Record<string, RegExp> = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF[\s\S]{4}WEBP/,
  'application/pdf': /^%PDF-/,
};

/** An image or a PDF as a part. A name or a label may be wrong, and a server would then refuse every later call. */
export function mediaPart(bytes: Buffer, name = 'file.pdf'): (PromptPart & { mimeType: string }) | undefined {
  const start = bytes.toString('latin1', 0, 12);
  const mimeType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type]?.test(start));
  if (!mimeType || bytes.length > MAX_MEDIA_BYTES) return undefined;
  const data = bytes.toString('base64');
  return mimeType === 'application/pdf' ? { type: 'file', mimeType, data, name } : { type: 'image', mimeType, data };
}
