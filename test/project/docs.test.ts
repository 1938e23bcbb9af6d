import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { fillBlocks, pages } from '../../scripts/generated-blocks.js';
import { tempFolder } from '../support/temp.js';
import { brokenLinks, linksOf } from './links.js';
import { root } from './process.js';

describe.each(pages(root))('%s', (page) => {
  const markdown = readFileSync(join(root, page), 'utf8').replaceAll('\r\n', '\n');

  it('shows the current code of its examples', async () => {
    expect(markdown, 'Stale; run: npm run docs').toBe(await fillBlocks(markdown, root));
  });

  it('links only to files and headings that exist', () => {
    expect(brokenLinks(root, page)).toEqual([]);
  });

  it('links only to what the package ships', () => {
    const shipped = ['README.md', 'LICENSE', 'package.json', ...manifest.files];
    const paths = linksOf(root, page).flatMap((link) => (link.startsWith('#') ? [] : link.split('#')[0]));
    const outside = paths.filter((path) => !shipped.includes(posix.join(posix.dirname(page), path).split('/')[0]));
    expect(outside, 'Write such a path as code, and not as a link.').toEqual([]);
  });
});

it('has a link to every page in the README', () => {
  const linked = linksOf(root, 'README.md').map((link) => link.split('#')[0]);
  expect(pages(root).filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});

describe('filling blocks', () => {
  const folder = mkdtempSync(join(tmpdir(), 'loopchart-docs-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'examples'));
  writeFileSync(
    join(folder, 'examples/a.ts'),
    "{\n  // #region outer\n  a('$&');\n  // #region inner\n  b('```');\n  // #endregion\n  c();\n  // #endregion\n}\n",
  );

  it('replaces a stale block with its region, and is then stable', async () => {
    const page = (block: string) => `Before\n<!-- example: examples/a.ts#outer -->\n${block}\nAfter\n`;
    const fresh = page("````ts\na('$&');\nb('```');\nc();\n````");
    expect(await fillBlocks(page('```ts\nold();\n```'), folder)).toBe(fresh);
    expect(await fillBlocks(fresh, folder)).toBe(fresh);
  });

  it('leaves other blocks alone, with whatever they quote', async () => {
    const page = '```sh\nnpm test\n```\n\n````md\n```ts\nquoted();\n```\n````\n';
    expect(await fillBlocks(page, folder)).toBe(page);
  });

  it.each([
    ['Text\n```ts\nx();\n```', 'line 2 has no source'],
    ['- Item\n  ```typescript\n  x();\n  ```', 'line 2 has no source'],
    ['<!-- example: examples/a.ts#nope -->\n```ts\n```', 'no "// #region nope"'],
    ['<!-- example: examples/gone.ts -->\n```ts\n```', 'gone.ts'],
    ['<!-- example: src/a.ts -->\n```ts\n```', 'not in examples/'],
    ['<!-- exmaple: examples/a.ts -->\n```ts\n```', 'use one of: example'],
  ])('refuses %j', async (page, message) => {
    await expect(fillBlocks(page, folder)).rejects.toThrow(message);
  });
});

it('finds a link to a missing file or heading, and passes over code and other sites', () => {
  const folder = tempFolder();
  writeFileSync(join(folder, 'b.md'), '# The `agent.run` way\n\n## Twice\n\n## Twice\n\n```sh\n# comment\n```\n');
  const good = '[a](b.md#the-agentrun-way) [b](b.md#twice-1) [c](#top) [d](https://example.com/x) `list[0](x)`';
  writeFileSync(join(folder, 'a.md'), `# Top\n\n${good} [e](c.md) [f](b.md#comment) [g](#bottom)\n`);
  expect(brokenLinks(folder, 'a.md')).toEqual(['c.md', 'b.md#comment', '#bottom']);
});
