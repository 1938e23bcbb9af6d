import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createToolkit } from 'loopchart';
import { workspaceTools } from 'loopchart/node';
import { expect, onTestFinished, vi } from 'vitest';

/** A real workspace in a temporary folder. Names that start with `../` land beside it. */
export async function workspace(files = {}, options = {}) {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'loopchart [a] ')));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  const root = join(parent, 'project');
  const at = (name) => join(root, name);
  mkdirSync(root);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), content);
  }
  const toolkit = await createToolkit({ builtins: false, extraTools: workspaceTools({ root, ...options }) });
  const call = (name, args, signal) => toolkit.execute(name, args, { signal });
  const outputOf = (isError) => async (name, args) => {
    const result = await call(name, args);
    expect(result.isError, result.output).toBe(isError);
    return result.output;
  };
  const text = (name) => readFileSync(at(name), 'utf8');
  /** Waits for a command to write a process id. */
  const pidIn = (name) => eventually(() => Number(/^(\d+)\n/.exec(text(name))[1]));
  return { root, at, toolkit, call, text, pidIn, ok: outputOf(false), fails: outputOf(true) };
}

export const eventually = (look) => vi.waitFor(look, { timeout: 15_000 });

/** A zombie counts as gone: in a container nothing may reap it. */
export const expectGone = (pid) =>
  eventually(() =>
    expect(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout).toMatch(/^\s*(Z|$)/),
  );
