import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { workspaceTools } from 'loopchart/node';
import { expect, test } from 'vitest';
import { workspace } from './workspace.js';

const holding = (...names) => Object.fromEntries(names.map((name) => [name, 'needle']));
const PROJECT = {
  '.gitignore': '\uFEFF*.log\r\n# a comment\r\n/dist\r\nbuild/\r\n.venv\r\nnode_modules\r\n[z-a\r\n',
  'pkg/.gitignore': '!keep.log\n!build/\n/local.ts\n',
  '.venv/.gitignore': '*\n',
  ...holding('a.ts', 'a.log', 'B.LOG', '...', 'build/a.ts', 'dist/a.ts', 'dist/a.log', '.venv/lib/a.py', 'lib/build'),
  ...holding('pkg/keep.log', 'pkg/b.log', 'pkg/local.ts', 'pkg/dist/local.ts', 'node_modules/x/a.js'),
  ...holding('pkg/[id]/build/a.ts', 'pkg/[id]/build/a.log'),
};

test('glob and grep see the files that git sees', async () => {
  const { root, ok } = await workspace(PROJECT);
  const git = (...args) => execFileSync('git', args, { cwd: root, encoding: 'utf8', stdio: 'pipe' });
  git('init');
  const seen = git('ls-files', '--others', '--exclude-per-directory=.gitignore').trim().split('\n');
  expect(seen).toContain('pkg/[id]/build/a.ts');
  expect((await ok('glob', { pattern: '**' })).split('\n')).toEqual(seen);
  expect((await ok('grep', { pattern: 'needle' })).split('\n')).toEqual(
    seen.filter((name) => !name.endsWith('.gitignore')).map((name) => `${name}:1:needle`),
  );
});

test.each([
  [{ pattern: '*.log', path: 'pkg' }, 'pkg/keep.log'],
  [{ pattern: 'dist/*' }, 'dist/a.log\ndist/a.ts'],
  [{ pattern: '**/*.py', path: '.venv' }, '.venv/lib/a.py'],
  [{ pattern: '**/node_modules/**' }, 'node_modules/x/a.js'],
  [{ pattern: '**/b.log' }, 'pkg/b.log'],
  [{ pattern: '**/*.py', includeIgnored: true }, '.venv/lib/a.py'],
  [
    { pattern: '**/*.py' },
    'No files match.\n[Left out by .gitignore, unless you set includeIgnored: .venv, build, dist.]',
  ],
])('glob %j among ignored files', async (args, expected) => {
  const { ok } = await workspace(PROJECT);
  expect(await ok('glob', args)).toBe(expected);
});

test('grep says what it ignored when it finds nothing, and searches that when asked', async () => {
  const { ok } = await workspace({ '.gitignore': '*.log', 'a.log': 'needle' });
  expect(await ok('grep', { pattern: 'needle' })).toMatch(/^No matches\.\n.*includeIgnored: a\.log\.\]$/);
  expect(await ok('grep', { pattern: 'needle', includeIgnored: true })).toBe('a.log:1:needle');
  expect(await ok('grep', { pattern: 'needle', path: 'a.log' })).toBe('a.log:1:needle');
});

test('searches pass over what skip lists, even a file that is made later or reached by a link', async () => {
  const { root, at, ok } = await workspace(holding('a', 'state/b'), { skip: ['./run.jsonl', 'state'] });
  writeFileSync(at('run.jsonl'), 'needle');
  symlinkSync('run.jsonl', at('link'));
  expect(await ok('glob', { pattern: '**', includeIgnored: true })).toBe('a');
  expect(await ok('grep', { pattern: 'needle' })).toBe('a:1:needle');
  expect(await ok('read', { path: 'run.jsonl' })).toBe('1\tneedle');
  expect(() => workspaceTools({ root, skip: 'run.jsonl' })).toThrow(/options\.skip/);
});
