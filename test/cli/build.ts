import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { checkout } from './command.js';

/**
 * Lays the package out as an install does, with only what it depends on, and gives the path of its `bin`.
 * It is not bundled, since a bundle would hide what is loaded when.
 */
export async function installCommand(peers: string[] = []) {
  const root = await mkdtemp(join(tmpdir(), 'loopchart-package-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  cpSync(join(checkout, 'package.json'), join(root, 'package.json'));
  const compile = ['-p', 'tsconfig.build.json', '--noCheck', '--declaration', 'false', '--outDir', join(root, 'dist')];
  execFileSync(join(checkout, 'node_modules/.bin/tsc'), compile, { cwd: checkout });

  const required = Object.keys(manifest.peerDependencies).filter(
    (name) => !manifest.peerDependenciesMeta[name]?.optional,
  );
  for (const name of [
    ...Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }),
    ...required,
    ...peers,
  ]) {
    const link = join(root, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(checkout, 'node_modules', name), link);
  }
  const page = join(checkout, 'dist/visualizer');
  if (!existsSync(page)) execFileSync(process.execPath, ['--import', 'tsx', 'visualizer/build.ts'], { cwd: checkout });
  cpSync(page, join(root, 'dist/visualizer'), { recursive: true });
  return { root, main: join(root, manifest.bin.loopchart), library: JSON.stringify(join(root, 'dist/index.js')) };
}
