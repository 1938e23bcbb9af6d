import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { readSources } from '../../scripts/layers-imports.js';
import { brokenLinks } from '../project/links.js';
import { root } from '../project/process.js';
import { npmInstall, run } from './shell.js';

/** The optional package that each entry asks for when it is imported without one. */
const NEEDS = {
  loopchart: undefined,
  'loopchart/node': undefined,
  'loopchart/testing': undefined,
  'loopchart/inspect': undefined,
  'loopchart/sqlite': undefined,
  'loopchart/postgres': 'pg',
  'loopchart/react': '@xstate/react',
  'loopchart/mcp': '@modelcontextprotocol/client',
  'loopchart/ai-sdk': 'ai',
  'loopchart/otel': '@opentelemetry/api',
  'loopchart/temporal': '@temporalio/activity',
  'loopchart/temporal/workflow': '@temporalio/workflow',
};
const OPTIONAL_PEERS = Object.keys(manifest.peerDependenciesMeta);

const scratch = mkdtempSync(join(tmpdir(), 'loopchart-install-'));
const repository = join(scratch, 'repository');
const tarball = join(scratch, `loopchart-${manifest.version}.tgz`);
const tool = (name: string) => join(root, 'node_modules', '.bin', name);

// A copy, so that uncommitted work is tested too, and the checkout's own dist/ is left alone.
beforeAll(async () => {
  await run(root, 'bash', '.ci/copy-checkout', repository);
  const git = (...args: string[]) =>
    run(repository, 'git', '-c', 'user.name=t', '-c', 'user.email=t@t.invalid', ...args);
  await git('init');
  await git('add', '--force', '.');
  await git('commit', '--no-gpg-sign', '--no-verify', '--message', 'Copy');

  symlinkSync(join(root, 'node_modules'), join(repository, 'node_modules'));
  mkdirSync(join(repository, 'dist'));
  writeFileSync(join(repository, 'dist', 'left-by-an-earlier-build.js'), '');
  await run(repository, 'npm', 'pack', '--pack-destination', scratch);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe('the tarball', () => {
  it('passes publint', async () => {
    expect(await run(scratch, tool('publint'), 'run', tarball, '--strict')).toContain('All good');
  });

  it('passes attw, for ES modules', async () => {
    await expect(run(scratch, tool('attw'), tarball, '--profile', 'esm-only')).resolves.toContain('loopchart/node');
  });
});

describe('a reader who has only the tarball', () => {
  const folder = join(scratch, 'shop');
  const read = (page: string) => readFileSync(join(folder, 'node_modules', 'loopchart', page), 'utf8');
  const tsx = (...args: string[]) => run(folder, 'npx', '--no', '--', 'tsx', ...args);
  const found = (page: string, pattern: RegExp) => [...read(page).matchAll(pattern)].map((match) => match.slice(1));

  beforeAll(async () => {
    mkdirSync(folder);
    await run(folder, 'npm', 'init', '-y');
    await npmInstall(folder, tarball);
    for (const [names] of found('docs/tutorial.md', /^npm install ([^/\n]+|--save-dev .+)$/gm)) {
      await npmInstall(folder, ...names.split(' '));
    }
  });

  it("runs the README's example", async () => {
    const [[code]] = found('README.md', /^```ts\n([^]*?)^```/gm);
    writeFileSync(join(folder, 'agent.mts'), code);
    expect(read('README.md')).toContain(`prints \`${(await tsx('agent.mts')).trim()}\``);
  });

  it('follows the tutorial, and sees what it shows', async () => {
    await run(folder, 'npm', 'pkg', 'set', 'type=module');
    for (const [name, code] of found('docs/tutorial.md', /Create\s`(\S+)`:\n\n.*\n```ts\n([^]*?)^```/gm)) {
      writeFileSync(join(folder, name), code);
    }
    const steps = found('docs/tutorial.md', /Run `npx tsx (\S+)`. It prints:\n\n.*\n```text\n([^]*?)^```/gm);
    expect(steps).toHaveLength(6);
    for (const [name, output] of steps) expect(await tsx(name)).toBe(output);
    expect(await tsx('--test', 'support.test.ts')).toContain('pass 2');
  });
});

describe.each([
  ['the tarball', tarball],
  ['a git URL', `git+${pathToFileURL(repository).href}`],
])('installed from %s', (title, spec) => {
  const folder = join(scratch, title.replaceAll(' ', '-'));
  const installed = (name: string) => join(folder, 'node_modules', name);
  const node = (...args: string[]) => run(folder, process.execPath, ...args);
  const load = (entry: string) => node('--input-type=module', '--eval', 'await import(process.argv[1])', entry);

  beforeAll(async () => {
    mkdirSync(folder);
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    await npmInstall(folder, spec);
    cpSync(new URL('consumer', import.meta.url), folder, { recursive: true });
  });

  it('holds what the source builds to, the docs and the examples, and nothing else', async () => {
    const entries = await readdir(installed('loopchart'), { recursive: true, withFileTypes: true });
    const files = entries
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(installed('loopchart'), join(parentPath, name)));
    const declarations = Object.keys(readSources(join(repository, 'src'))).map(
      (path) => `dist/${path.replace(/\.tsx?$/, '.d.ts')}`,
    );
    const programs = [
      ...Object.values(manifest.exports).flatMap((entry) => entry.default?.slice(2) ?? []),
      manifest.bin.loopchart,
    ];
    // npm packs no .npmrc.
    const manual = (await run(repository, 'git', 'ls-files', 'docs', 'examples', ':!*.npmrc')).trim().split('\n');
    const expected = [
      'LICENSE',
      'README.md',
      'package.json',
      'dist/visualizer/index.html',
      ...declarations,
      ...programs,
      ...manual,
    ];
    expect(files.filter((path) => !/^dist\/shared\/[\w-]+\.js$/.test(path)).toSorted()).toEqual(
      expected.map(String).toSorted(),
    );
  });

  it('has a README and docs whose every relative link resolves', async () => {
    const docs = await readdir(installed('loopchart/docs'), { recursive: true });
    const pages = ['README.md', ...docs.filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
    expect(pages).toContain('docs/tutorial.md');
    const broken = pages.flatMap((page) => brokenLinks(installed('loopchart'), page).map((link) => `${page}: ${link}`));
    expect(broken).toEqual([]);
  });

  it('brings no optional peer', () => {
    expect(OPTIONAL_PEERS.filter((name) => existsSync(installed(name)))).toEqual([]);
  });

  it('loads each entry, or names the package that it needs', async () => {
    const entries = Object.keys(manifest.exports).filter((path) => path !== './package.json');
    expect(Object.keys(NEEDS).toSorted()).toEqual(entries.map((path) => `loopchart${path.slice(1)}`).toSorted());
    for (const [entry, peer] of Object.entries(NEEDS)) {
      if (peer) await expect(load(entry), entry).rejects.toThrow(`Cannot find package '${peer}'`);
      else await load(entry);
    }
  });

  it('runs an agent on a scripted model, and shows it in the visualizer', async () => {
    expect(JSON.parse(await node('agent.js'))).toEqual({ status: 'done', text: 'Saved.', saved: ['Hello.'] });
    const [served, exported] = ['served.html', 'exported.html'].map((name) => readFileSync(join(folder, name), 'utf8'));
    expect(served).toBe(readFileSync(installed('loopchart/dist/visualizer/index.html'), 'utf8'));
    expect(served).toContain('<script');
    expect(exported).toContain('Save a greeting.');
  });

  it('runs the command on a scripted model, and lists the run', async () => {
    const { outcome, runs } = JSON.parse(await node('command.js'));
    expect(outcome).toMatchObject({ status: 'done', text: 'Written.' });
    expect(readFileSync(join(folder, 'work', 'note.txt'), 'utf8')).toBe('Hello.');
    expect(runs).toMatchObject([{ status: 'done', title: 'Write a note.' }]);
  });

  it('bundles the main entry for a browser', async () => {
    const lib = { entry: 'browser.js', formats: ['es' as const], fileName: 'bundle' };
    const [{ output }] = await build({ root: folder, configFile: false, logLevel: 'error', build: { lib } });
    const chunks = output.map(({ fileName }) => fileName);
    expect(output.flatMap(({ imports = [] }) => imports).filter((name) => !chunks.includes(name))).toEqual([]);
    const modules = output.flatMap(({ moduleIds = [] }) => moduleIds);
    expect(modules.filter((id) => /browser-external|optional-peer-dep/.test(id))).toEqual([]);
    expect(await node('dist/bundle.js')).toBe('done: Hello.\n');
  });

  it('compiles a strict consumer that exports a machine', async () => {
    await run(folder, tool('tsc'), '-p', '.');
    expect(readFileSync(join(folder, 'out', 'typed.d.ts'), 'utf8')).toMatch(/const machine: .*LoopMachine<unknown>;/);
  });

  // Last, since it changes the folder. The two installs hold the same files, so once is enough.
  if (spec !== tarball) return;
  it('is loaded by require()', async () => {
    expect(await node('--input-type=commonjs', '--print', "require('loopchart').STATUSES.join()")).toMatch(/^done,/);
  });

  it('runs in Bun, Deno and workerd', async () => {
    await npmInstall(folder, 'bun', 'deno', 'workerd');
    const inRuntime = (name: string, ...args: string[]) => run(folder, installed(`.bin/${name}`), ...args);
    expect(await inRuntime('bun', 'browser.js')).toBe('done: Hello.\n');
    expect(await inRuntime('deno', 'run', '--allow-env', 'browser.js')).toBe('done: Hello.\n');

    const lib = { entry: 'worker.js', formats: ['es' as const], fileName: 'worker' };
    const rolldownOptions = { output: { codeSplitting: false } };
    await build({
      root: folder,
      configFile: false,
      logLevel: 'error',
      build: { lib, rolldownOptions, outDir: 'edge' },
    });
    // The worker's test throws, and so fails the command, unless its run is done.
    await expect(inRuntime('workerd', 'test', 'worker.capnp')).resolves.toBeTypeOf('string');
  });

  it('types the context, the arguments of a guardrail and the output, and catches mistakes in them', async () => {
    await npmInstall(folder, `zod@${manifest.devDependencies.zod}`);
    cpSync(new URL('with-context/context.ts', import.meta.url), join(folder, 'context.ts'));
    await run(folder, tool('tsc'), '-p', '.');
    expect(readFileSync(join(folder, 'out', 'context.d.ts'), 'utf8')).toMatch(
      /const support: .*Agent<\{\s+refunded: boolean/,
    );
    // Its declaration of the context would hold for the programs below too.
    rmSync(join(folder, 'context.ts'));
  });

  it('loads every entry, and compiles programs for release 0.1.0, once the optional peers are there', async () => {
    const peers = OPTIONAL_PEERS.map((name) => `${name}@${manifest.peerDependencies[name]}`);
    const types = ['@types/node', '@types/react'].map((name) => `${name}@${manifest.devDependencies[name]}`);
    // The AI SDK's declarations import json-schema, whose types it does not bring.
    await npmInstall(folder, ...peers, ...types, '@types/json-schema@7');
    cpSync(join(root, 'test/fixtures/consumer-v1'), join(folder, 'released'), { recursive: true });
    cpSync(join(root, 'test/fixtures/consumer-v1-more'), join(folder, 'released-more'), { recursive: true });
    const imports = Object.keys(NEEDS).map((entry, index) => `export * as entry${index} from '${entry}';\n`);
    writeFileSync(join(folder, 'entries.ts'), imports.join(''));
    await run(folder, tool('tsc'), '-p', '.', '--types', 'node');
    await node('out/entries.js');
  });
});
