import { readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { attempt } from '../../internal/attempt.js';

const MAX_LINKS = 40;

/** The real location of a path that a model gave. Throws unless that is inside `root`, which must itself be real. */
export function locate(root: string, path: string): string {
  if (path.includes('\0')) throw new Error('A path cannot hold a NUL character; remove it.');
  const location = realLocation(resolve(root, path));
  if (!isInside(root, location)) {
    throw new Error(`"${path}" leads outside the workspace. Use a path inside it, relative to its root.`);
  }
  return location;
}

/** Where a path leads once every link is followed, whether or not anything is there yet. */
export function realLocation(path: string): string {
  let links = 0;
  return follow(resolve(path));

  function follow(current: string): string {
    const existing = attempt(() => realpathSync.native(current));
    if (existing !== undefined || dirname(current) === current) return existing ?? current;
    const folder = follow(dirname(current));
    const location = join(folder, basename(current));
    // A dangling link has no real path, yet a write would go through it.
    const target = attempt(() => readlinkSync(location));
    if (target === undefined) return location;
    if (++links > MAX_LINKS) throw new Error(`"${basename(path)}" leads into a loop of symbolic links.`);
    return follow(resolve(folder, target));
  }
}

/** The real location of a link, if that is a regular file inside `root`. */
export function linkedFile(root: string, link: string): string | undefined {
  return attempt(() => {
    const location = locate(root, link);
    return statSync(location).isFile() ? location : undefined;
  });
}

/** Whether a folder is there. */
export function isFolder(path: string): boolean {
  return attempt(() => statSync(path).isDirectory()) ?? false;
}

/** A location as the model sees it: relative to `folder`, with forward slashes. */
export function nameIn(folder: string, location: string): string {
  return relative(folder, location).replaceAll(sep, '/');
}

function isInside(root: string, location: string): boolean {
  const route = relative(root, location);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}
