import { existsSync } from 'node:fs';
import { attempt } from '../../internal/attempt.js';
import { defineTool, type Tool } from '../../tools/define-tool.js';
import { Listing, sliceWhole } from '../cut-text.js';
import { REPLACEMENT_CHARACTER } from '../decode-text.js';
import { SEARCH_TIMEOUT_MS, withMatcher } from '../workspace/matcher.js';
import { locate } from '../workspace/paths.js';
import { BinaryFileError, loadFile, readLines } from '../workspace/read-file.js';
import { LeftOut, noteOn, type SearchArea, walk } from '../workspace/walk.js';
import { argumentsOf, INCLUDE_IGNORED, SKIPS } from './arguments.js';

const MAX_MATCHES = 200;
const MAX_SEARCHED_LINE_CHARS = 1_000_000;
const EXCERPT_CHARS = 400;

/** The `grep` tool. */
export function grepTool({ root, skip }: SearchArea): Tool {
  return defineTool<{ pattern: string; path?: string; include?: string; includeIgnored?: boolean }>({
    name: 'grep',
    idempotent: true,
    description: `Find lines in text files, as "file:line:text". ${SKIPS}`,
    inputSchema: argumentsOf(
      {
        pattern: {
          type: 'string',
          minLength: 1,
          description: 'A JavaScript regular expression. Start it with (?i) to ignore case.',
        },
      },
      {
        path: { type: 'string', description: 'The file or folder to search (default: the workspace root).' },
        include: { type: 'string', description: 'Search only files that match this glob, such as "*.ts".' },
        includeIgnored: INCLUDE_IGNORED,
      },
    ),
    timeoutMs: SEARCH_TIMEOUT_MS,
    run: async ({ pattern, path = '.', include, includeIgnored = false }, { signal, secrets }) => {
      const expression = compile(pattern);
      const start = locate(root, path);
      if (!existsSync(start)) throw new Error(`"${path}" does not exist. Find the right path with glob.`);

      return withMatcher(signal, async (match) => {
        const listing = new Listing(MAX_MATCHES);
        const leftOut = new LeftOut();
        const binary: string[] = [];
        const overlong = new Set<string>();
        const undecoded: string[] = [];
        const gaps = (): string[] => [
          ...leftOut.notes(listing.lines.length > 0),
          ...noteOn('Skipped as binary', binary),
          ...noteOn('Not valid UTF-8, so characters outside ASCII may have been missed', undecoded),
          ...noteOn(`Lines searched only to character ${MAX_SEARCHED_LINE_CHARS}`, overlong),
        ];

        const files = walk({ root, skip, start, glob: toGlob(include), includeIgnored, match, signal, leftOut });
        for await (const { name, location } of files) {
          try {
            if (await listMatches(name, location)) continue;
            return listing.withNotes(`Cut after ${listing.lines.length} matches. Narrow the search.`, ...gaps());
          } catch (error) {
            signal.throwIfAborted();
            (error instanceof BinaryFileError ? binary : leftOut.unreadable).push(name);
          }
        }
        const notes = gaps();
        if (listing.lines.length === 0) listing.add('No matches.');
        return listing.withNotes(...notes);

        /** Says whether all of the file's matches fitted. */
        async function listMatches(name: string, location: string): Promise<boolean> {
          let number = 0;
          let isDoubtful = false;
          for await (const lines of readLines(location, MAX_SEARCHED_LINE_CHARS, { signal, secrets })) {
            const columns = await match(expression, lines);
            for (const [index, line] of lines.entries()) {
              number++;
              isDoubtful ||= line.includes(REPLACEMENT_CHARACTER);
              if (line.length > MAX_SEARCHED_LINE_CHARS) overlong.add(name);
              const column = columns[index] ?? -1;
              if (column !== -1 && !listing.add(`${name}:${number}:${excerptAround(line, column)}`)) return false;
            }
          }
          // A valid file may hold that character too.
          if (isDoubtful && !(await isValidText(location, signal))) undecoded.push(name);
          return true;
        }
      });
    },
  });
}

async function isValidText(location: string, signal: AbortSignal): Promise<boolean> {
  const { isWhole, isLossless } = await loadFile(location, signal);
  return isWhole && isLossless;
}

function compile(pattern: string): RegExp {
  const source = pattern.replace(/^\(\?i\)/, '');
  const flags = source === pattern ? '' : 'i';
  // Unicode mode refuses much that models write, such as `\"` or a lone `{`. A real mistake throws without it too.
  return attempt(() => new RegExp(source, `${flags}u`)) ?? new RegExp(source, flags);
}

/** As in other greps, a glob without a slash matches file names at any depth. */
function toGlob(include: string | undefined): string {
  if (!include) return '**';
  if (include.startsWith('!') || include.startsWith('/') || include.split('/').includes('..')) {
    throw new Error('include must match the files wanted, relative to path. Use a glob such as "*.ts" or "src/**".');
  }
  return include.includes('/') ? include : `**/${include}`;
}

function excerptAround(line: string, column: number): string {
  if (line.length <= EXCERPT_CHARS) return line;
  const start = Math.max(0, column - EXCERPT_CHARS / 4);
  const end = start + EXCERPT_CHARS;
  return `${start > 0 ? '[cut]' : ''}${sliceWhole(line, start, end)}${end < line.length ? '[cut]' : ''}`;
}
