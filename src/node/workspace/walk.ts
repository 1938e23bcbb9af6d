import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { compileGlob } from './glob-pattern.js';
import { enter, type IgnoreRules, ignores, rulesIn } from './ignore-rules.js';
import type { Match } from './matcher.js';
import { linkedFile, nameIn } from './paths.js';

const MAX_NAMED = 5;
const SKIPPED_FOLDERS = ['.git', 'node_modules'];

/** Where a search looks. Every location is a real one. */
export interface SearchArea {
  root: string;
  /** Files and folders that a walk passes over. */
  skip: ReadonlySet<string>;
}

interface Walk extends SearchArea {
  /** A real location inside the root: a folder, or one file. */
  start: string;
  /** Matched against paths relative to `start`. It only filters what the walk finds, so it cannot lead outside. */
  glob: string;
  includeIgnored: boolean;
  match: Match;
  signal: AbortSignal;
  leftOut: LeftOut;
}

interface FoundFile {
  /** Relative to the root. */
  name: string;
  location: string;
}

/** The names that a walk could not or did not look at. */
export class LeftOut {
  readonly unreadable: string[] = [];
  readonly ignored: string[] = [];

  /** Most projects ignore something, so that is worth saying only when nothing was found. */
  notes(hasFound: boolean): string[] {
    return [
      ...noteOn('Could not be read', this.unreadable),
      ...noteOn('Left out by .gitignore, unless you set includeIgnored', hasFound ? [] : this.ignored),
    ];
  }
}

/**
 * The files under `start` that match a glob, in a stable order. Links to folders are not followed. Whatever `start` or
 * the glob gives by name is searched even if it is ignored.
 */
export async function* walk(options: Walk): AsyncIterable<FoundFile> {
  const { root, skip, start, glob, includeIgnored, match, signal, leftOut } = options;
  const pattern = compileGlob(glob);
  const named = glob.split(/[/{,}]/);
  const skipped = SKIPPED_FOLDERS.filter((name) => !named.includes(name));
  const maxDepth = glob.includes('**') ? Number.POSITIVE_INFINITY : glob.split('/').length;
  const isMatch = async (name: string): Promise<boolean> => (await match(pattern, [name]))[0] !== -1;

  if ((await stat(start)).isDirectory()) {
    yield* visit(start, 1, includeIgnored ? undefined : await rulesIn(root, start, signal));
  } else if (await isMatch(basename(start))) yield { name: nameIn(root, start), location: start };

  async function* visit(folder: string, depth: number, rules: IgnoreRules | undefined): AsyncIterable<FoundFile> {
    signal.throwIfAborted();
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => {
      leftOut.unreadable.push(nameIn(root, folder));
      return [];
    });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      const isFolder = entry.isDirectory();
      const location = isFolder || entry.isFile() ? path : linkedFile(root, path);
      if (location === undefined || skip.has(location)) continue;
      const isWanted = isFolder
        ? depth < maxDepth && !skipped.includes(entry.name)
        : await isMatch(nameIn(start, path));
      if (!isWanted) continue;

      const name = nameIn(root, path);
      const isIgnored = rules && ignores(rules, path, isFolder);
      if (isIgnored && !named.includes(entry.name)) leftOut.ignored.push(name);
      else if (isFolder)
        yield* visit(path, depth + 1, rules && !isIgnored ? await enter(rules, path, signal) : undefined);
      else yield { name, location };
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
