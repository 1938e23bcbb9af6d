import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineTool, type Tool } from '../../tools/define-tool.js';
import { Listing } from '../cut-text.js';
import { splitPattern } from '../workspace/glob-pattern.js';
import { SEARCH_TIMEOUT_MS, withMatcher } from '../workspace/matcher.js';
import { isFolder, locate, nameIn } from '../workspace/paths.js';
import { LeftOut, type SearchArea, walk } from '../workspace/walk.js';
import { argumentsOf, INCLUDE_IGNORED, SKIPS } from './arguments.js';

const MAX_FILES = 1000;
const NO_FILES = 'No files match.';

/** The `glob` tool. */
export function globTool({ root, skip }: SearchArea): Tool {
  return defineTool<{ pattern: string; path?: string; includeIgnored?: boolean }>({
    name: 'glob',
    idempotent: true,
    description: `List the files that match a glob. ${SKIPS}`,
    inputSchema: argumentsOf(
      { pattern: { type: 'string', minLength: 1, description: 'Such as "**/*" or "src/**/*.{ts,tsx}".' } },
      {
        path: { type: 'string', description: 'The folder to search (default: the workspace root).' },
        includeIgnored: INCLUDE_IGNORED,
      },
    ),
    timeoutMs: SEARCH_TIMEOUT_MS,
    run: async ({ pattern, path = '.', includeIgnored = false }, { signal }) => {
      const folder = locate(root, path);
      if (!isFolder(folder)) throw new Error(`"${path}" is not a folder. Give one, or leave path out.`);
      // The plain start of a pattern is a path like any other, and has to be inside the root.
      // The root's own name is no pattern, whatever brackets it holds.
      const prefix = pattern.startsWith(`${root}/`) ? `${root}/` : '';
      const from = resolve(folder, prefix);
      const { base, glob } = splitPattern(from, pattern.slice(prefix.length));
      const start = locate(root, resolve(from, base));
      if (!existsSync(start) || (glob !== '' && !isFolder(start))) return NO_FILES;
      if (!isFolder(start)) return nameIn(root, start);

      return withMatcher(signal, async (match) => {
        const listing = new Listing(MAX_FILES);
        const leftOut = new LeftOut();
        const files = walk({ root, skip, start, glob: glob || '**', includeIgnored, match, signal, leftOut });
        for await (const { name } of files) {
          if (!listing.add(name))
            return listing.withNotes(`Cut after ${listing.lines.length} files. Narrow the pattern.`);
        }
        const hasFound = listing.lines.length > 0;
        if (!hasFound) listing.add(NO_FILES);
        return listing.withNotes(...leftOut.notes(hasFound));
      });
    },
  });
}
