import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** What stands in decoded text for bytes that were not valid. */
export const REPLACEMENT_CHARACTER = '\uFFFD';

/**
 * The text of a file, without its byte order mark: UTF-8, or UTF-16 where the mark says so. With `fatal`, bytes that are
 * not valid throw a `TypeError`. Without it, they become {@link REPLACEMENT_CHARACTER}.
 */
export function decodeText(bytes: Uint8Array, options?: TextDecoderOptions): string {
  return decoderFor(bytes, options).decode(bytes);
}

/** The decoder for a file that starts with these bytes, for reading it in pieces. */
export function decoderFor(start: Uint8Array, options?: TextDecoderOptions): TextDecoder {
  return new TextDecoder(getBOMEncoding(start) ?? 'utf-8', options);
}
