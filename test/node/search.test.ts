import { expect, test } from 'vitest';
import { workspace } from './workspace.js';

const PROJECT = {
  '.env.example': 'PORT=1\n',
  '.git/config': 'needle\n',
  'app/(shop)/[id]/page.tsx': '',
  'index.ts': 'one\nNeedle\n',
  'node_modules/x/index.ts': 'needle\n',
  'src/a.ts': 'needle("a")\n',
  'src/deep/b.js': '\nneedle\n',
};

test.each([
  [{ pattern: '*' }, '.env.example\nindex.ts'],
  [{ pattern: '**/*.{ts,js}' }, 'index.ts\nsrc/a.ts\nsrc/deep/b.js'],
  [{ pattern: './src/*.ts' }, 'src/a.ts'],
  [{ pattern: '*/*', path: 'src' }, 'src/deep/b.js'],
  [{ pattern: '[!b].ts', path: 'src' }, 'src/a.ts'],
  [{ pattern: 'src/a.ts' }, 'src/a.ts'],
  [{ pattern: 'src/' }, 'src/a.ts\nsrc/deep/b.js'],
  [{ pattern: '**/node_modules/**' }, 'node_modules/x/index.ts'],
  [{ pattern: '**/[id]/*' }, 'app/(shop)/[id]/page.tsx'],
  [{ pattern: 'app/(shop)/**' }, 'app/(shop)/[id]/page.tsx'],
  [{ pattern: 'app/\\(shop\\)/**' }, 'app/(shop)/[id]/page.tsx'],
  [{ pattern: 'app/(shop)/[id]/page.tsx' }, 'app/(shop)/[id]/page.tsx'],
  [{ pattern: 'src/!(b).ts' }, 'src/a.ts'],
  [{ pattern: 'src/!b' }, 'No files match.'],
  [{ pattern: 'missing/**' }, 'No files match.'],
])('glob %j', async (args, expected) => {
  const { ok } = await workspace(PROJECT);
  expect(await ok('glob', args)).toBe(expected);
});

test('glob takes an absolute pattern inside the root', async () => {
  const { at, ok } = await workspace(PROJECT);
  expect(await ok('glob', { pattern: at('src/*.ts') })).toBe('src/a.ts');
});

test.each([
  [{ pattern: 'needle' }, 'src/a.ts:1:needle("a")\nsrc/deep/b.js:2:needle'],
  [{ pattern: '(?i)^needle$', include: '*.ts' }, 'index.ts:2:Needle'],
  [{ pattern: 'needle', include: './src/*' }, 'src/a.ts:1:needle("a")'],
  [{ pattern: '\\"a\\"', path: 'src/a.ts' }, 'src/a.ts:1:needle("a")'],
  [{ pattern: 'needle', path: 'node_modules' }, 'node_modules/x/index.ts:1:needle'],
])('grep %j', async (args, expected) => {
  const { ok } = await workspace(PROJECT);
  expect(await ok('grep', args)).toBe(expected);
});

test('says what is wrong with a search', async () => {
  const { fails } = await workspace(PROJECT);
  expect(await fails('grep', { pattern: '(' })).toContain('Invalid regular expression');
  expect(await fails('grep', { pattern: 'a', path: 'nope' })).toContain('does not exist');
  expect(await fails('glob', { pattern: '*', path: 'index.ts' })).toContain('not a folder');
  expect(await fails('glob', { pattern: '!*.ts' })).toContain('cannot start with "!"');
});

test('says where results were cut', async () => {
  const { ok } = await workspace(Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`f${n}`, 'x'])));
  expect((await ok('glob', { pattern: '*' })).split('\n')[1000]).toContain('Cut after 1000 files');
  expect((await ok('grep', { pattern: 'x' })).split('\n')[200]).toContain('Cut after 200 matches');
});

test('grep shows the match in a long line, and names what it left out', async () => {
  const { ok } = await workspace({ image: 'needle\0', min: `${'a'.repeat(9000)}needle${'a'.repeat(1_100_000)}` });
  expect((await ok('grep', { pattern: 'needle' })).split('\n')).toEqual([
    `min:1:[cut]${'a'.repeat(100)}needle${'a'.repeat(294)}[cut]`,
    '[Skipped as binary: image.]',
    '[Lines searched only to character 1000000: min.]',
  ]);
});

test.each([
  ['grep', '^(a+)+b'],
  ['glob', `${'*a'.repeat(20)}*b`],
])('a cancel ends a %s that backtracks without end', async (name, pattern) => {
  const { toolkit } = await workspace({ ['a'.repeat(100)]: 'a'.repeat(100) });
  // Called directly, since the toolkit answers a cancel without waiting for the tool to stop.
  const search = toolkit.get(name).run({ pattern }, { signal: AbortSignal.timeout(300), secrets: [] });
  await expect(search).rejects.toThrow(/abort/);
});

test.each([
  'app/[id]/page.tsx',
  'app/[...slug]/page.tsx',
  'app/[[...slug]]/page.tsx',
  'app/(shop)/[item-id]/page.tsx',
  'app/@modal/(.)photo/[id].tsx',
])('the path %s works as glob prints it', async (path) => {
  const { ok } = await workspace({ [path]: 'needle', 'app/other/page.tsx': 'needle' });
  for (const pattern of [path, path.replace('app', '**'), path.replace('.tsx', '.*')]) {
    expect(await ok('glob', { pattern })).toBe(path);
  }
  for (const where of [{ path }, { include: path }]) {
    expect(await ok('grep', { pattern: 'needle', ...where })).toBe(`${path}:1:needle`);
  }
});

test.each(['{a,b}/c', '!a/b', 'a/!b', '[z-a]/b'])('glob takes %s for a path, since it exists', async (path) => {
  const { ok } = await workspace({ [path]: '', 'a/c': '' });
  expect(await ok('glob', { pattern: path })).toBe(path);
});
