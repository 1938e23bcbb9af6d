import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { nameIn } from './paths.js';
import { loadFile } from './read-file.js';

// Names such as "..." are files like any other here.
const OPTIONS = { ignorecase: false, allowRelativePaths: true };

interface IgnoreFile {
  folder: string;
  patterns: Ignore;
}

/** The `.gitignore` files that hold in one folder, the nearest first. */
export type IgnoreRules = readonly IgnoreFile[];

/** Whether an entry of the folder is ignored. The nearest file that speaks of it decides. */
export function ignores(rules: IgnoreRules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(`${nameIn(folder, path)}${isFolder ? '/' : ''}`);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules in a subfolder that is not ignored. */
export async function enter(rules: IgnoreRules, subfolder: string, signal: AbortSignal): Promise<IgnoreRules> {
  const inherited = rules.map((file) => admitting(file, subfolder));
  // Like git, this passes over one that is missing, unreadable or a link.
  const own = await loadFile(join(subfolder, '.gitignore'), signal).catch(() => undefined);
  return own ? [{ folder: subfolder, patterns: ignore(OPTIONS).add(own.text) }, ...inherited] : inherited;
}

/** The rules in `folder`, which is inside `root`. There are none inside an ignored folder: it was asked for by name. */
export async function rulesIn(root: string, folder: string, signal: AbortSignal): Promise<IgnoreRules | undefined> {
  let rules = await enter([], root, signal);
  let path = root;
  for (const name of nameIn(root, folder).split('/').filter(Boolean)) {
    path = join(path, name);
    if (ignores(rules, path, true)) return undefined;
    rules = await enter(rules, path, signal);
  }
  return rules;
}

/** Where a nearer file has taken a folder back, a farther one must not go on ignoring all that is in it. */
function admitting(file: IgnoreFile, subfolder: string): IgnoreFile {
  const name = `${nameIn(file.folder, subfolder)}/`;
  if (!file.patterns.ignores(name)) return file;
  const exception = `!/${name.replace(/[\\*?[\]]/g, '\\$&')}`;
  return { folder: file.folder, patterns: ignore(OPTIONS).add(file.patterns).add(exception) };
}
