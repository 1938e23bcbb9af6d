import { basename } from 'node:path';
import { defineTool, type Tool } from '../../tools/define-tool.js';
import { Listing, sliceWhole } from '../cut-text.js';
import { REPLACEMENT_CHARACTER } from '../decode-text.js';
import { MAX_MEDIA_BYTES, mediaPart } from '../media.js';
import { readBytes, readLines } from '../workspace/read-file.js';
import { withFile } from '../workspace/with-file.js';
import { argumentsOf, FILE_PATH } from './arguments.js';

const DEFAULT_LIMIT = 2000;
const MAX_LINE_CHARS = 2000;
const MEDIA_NAME = /\.(png|jpe?g|gif|webp|pdf)$/i;

/** The `read` tool. */
export function readTool(root: string): Tool {
  return defineTool<{ path: string; offset?: number; limit?: number }>({
    name: 'read',
    idempotent: true,
    description:
      'Read a text file. Each line comes after its number and a tab, which are not part of the file. It also shows an image (PNG, JPEG, GIF, WebP) or a PDF.',
    inputSchema: argumentsOf(
      { path: FILE_PATH },
      {
        offset: { type: 'integer', minimum: 1, description: 'The first line to show, counting from 1.' },
        limit: { type: 'integer', minimum: 1, description: `The most lines to show (default ${DEFAULT_LIMIT}).` },
      },
    ),
    run: ({ path, offset = 1, limit = DEFAULT_LIMIT }, ctx) =>
      withFile(root, path, async (location) => {
        if (MEDIA_NAME.test(path)) {
          const bytes = await readBytes(location, MAX_MEDIA_BYTES, ctx.signal);
          if (bytes.length > MAX_MEDIA_BYTES)
            throw new Error(`"${path}" is over ${MAX_MEDIA_BYTES} bytes. Make a smaller copy.`);
          const part = mediaPart(bytes, basename(location));
          if (part) return { output: `[${part.mimeType}: ${path}]`, parts: [part] };
        }
        const listing = new Listing(limit);
        let number = 0;
        for await (const lines of readLines(location, MAX_LINE_CHARS, ctx)) {
          for (const line of lines) {
            if (++number < offset || listing.add(`${number}\t${shorten(line)}`)) continue;
            return present(listing, `Cut after line ${number - 1}. Read on with offset ${number}.`);
          }
        }
        if (number === 0) return '[The file is empty.]';
        if (number < offset) throw new Error(`"${path}" ends at line ${number}. Use an offset up to that.`);
        return present(listing);
      }),
  });
}

function shorten(line: string): string {
  return line.length > MAX_LINE_CHARS ? `${sliceWhole(line, 0, MAX_LINE_CHARS)}[rest of line cut]` : line;
}

function present(listing: Listing, ...notes: string[]): string {
  if (listing.lines.some((line) => line.includes(REPLACEMENT_CHARACTER))) {
    notes.push(`${REPLACEMENT_CHARACTER} may stand for bytes that are not valid UTF-8.`);
  }
  return listing.withNotes(...notes);
}
