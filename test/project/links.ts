import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const proseOf = (path: string) => readFileSync(path, 'utf8').replace(/^[ \t]*(`{3,})[^]*?^[ \t]*\1/gm, '');

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path: string): string[] {
  const names = [...proseOf(path).matchAll(/^#+ (.+?)\r?$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier > 0 ? `${name}-${earlier}` : name;
  });
}

/** The relative links of a page, as they are written. */
export const linksOf = (root: string, page: string): string[] =>
  [
    ...proseOf(join(root, page))
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\((?!\w+:)([^)\s]+)\)/g),
  ].map(([, link]) => link);

/** The relative links of a page that lead to no file under `root`, or to no heading. */
export function brokenLinks(root: string, page: string): string[] {
  const anchors = new Map<string, string[]>();
  return linksOf(root, page).filter((link) => {
    const [file, anchor] = link.split('#');
    const path = file ? join(root, dirname(page), file) : join(root, page);
    if (!existsSync(path)) return true;
    if (!anchor || !path.endsWith('.md')) return false;
    if (!anchors.has(path)) anchors.set(path, anchorsOf(path));
    return !anchors.get(path)?.includes(anchor);
  });
}
