import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import picomatch from 'picomatch';
import type { Match } from './matcher.js';
import { linkedFile, nameIn } from './paths.js';

const MAX_NAMED = 5;
const SKIPPED_FOLDERS = ['.git', 'node_modules'];
// picomatch takes these for a group, but in `app/(shop)/**` they are part of a name.
const PLAIN_PARENTHESES = /(?<![?*+@!\\])\(([^()|]*)\)/g;

interface Walk {
  root: string;
  /** A real location inside the root: a folder, or one file. */
  start: string;
  /** Matched against paths relative to `start`. It only filters what the walk finds, so it cannot lead outside. */
  glob: string;
  match: Match;
  signal: AbortSignal;
  onUnreadable: (name: string) => void;
}

interface FoundFile {
  /** Relative to the root. */
  name: string;
  location: string;
}

/** The files under `start` that match a glob, in a stable order. Links to folders are not followed. */
export async function* walk({ root, start, glob, match, signal, onUnreadable }: Walk): AsyncIterable<FoundFile> {
  const pattern = picomatch.makeRe(glob.replace(PLAIN_PARENTHESES, '\\($1\\)'), { dot: true, posix: true });
  const skipped = SKIPPED_FOLDERS.filter((name) => !glob.split(/[/{,}]/).includes(name));
  const maxDepth = glob.includes('**') ? Number.POSITIVE_INFINITY : glob.split('/').length;
  const isMatch = async (name: string): Promise<boolean> => (await match(pattern, [name]))[0] !== -1;

  if ((await stat(start)).isDirectory()) yield* visit(start, 1);
  else if (await isMatch(basename(start))) yield { name: nameIn(root, start), location: start };

  async function* visit(folder: string, depth: number): AsyncIterable<FoundFile> {
    signal.throwIfAborted();
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => onUnreadable(nameIn(root, folder)));
    for (const entry of (entries ?? []).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) {
        if (depth < maxDepth && !skipped.includes(entry.name)) yield* visit(path, depth + 1);
        continue;
      }
      const location = entry.isFile() ? path : linkedFile(root, path);
      if (location && (await isMatch(nameIn(start, path)))) yield { name: nameIn(root, path), location };
    }
  }
}

/** A note on what a search had to leave out, if anything. */
export function noteOn(what: string, names: Iterable<string>): string[] {
  const all = [...names].map((name) => name || '.');
  if (all.length === 0) return [];
  const more = all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : '';
  return [`${what}: ${all.slice(0, MAX_NAMED).join(', ')}${more}.`];
}
