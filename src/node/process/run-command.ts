import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { HeadAndTail, type Keep } from '../cut-text.js';
import { isFolder } from '../workspace/paths.js';
import { superviseTree } from './process-tree.js';

interface CommandOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  keep: Keep;
  signal?: AbortSignal;
}

interface CommandResult {
  succeeded: boolean;
  /** Completes the sentence "The command ...". */
  ending: string;
  exitCode: number | null;
  timedOut: boolean;
  /** Standard output and error, in the order written. */
  output: string;
}

// Only a process that escaped the kill holds the pipes this long.
const DRAIN_MS = 1000;

/** Runs a shell command, and leaves nothing of it running. Rejects if it cannot start, or is cancelled. */
export async function runCommand(command: string, options: CommandOptions): Promise<CommandResult> {
  const { cwd, env, timeoutMs, keep, signal } = options;
  signal?.throwIfAborted();
  // Node would report this as a missing shell.
  if (!isFolder(cwd)) throw new Error(`Cannot run the command: "${cwd}" is not a folder. Create it first.`);

  const marker = `LOOPCHART_COMMAND_${randomUUID().replaceAll('-', '')}`;
  const shell = spawnShell(command, { cwd, env: { ...env, [marker]: '1' }, stdio: ['ignore', 'pipe', 'pipe'] });
  if (shell.pid === undefined) throw (await once(shell, 'error'))[0];
  const { kill: killTree } = superviseTree(shell.pid, marker);
  shell.stdin?.on('error', () => {}).end('\n');

  const output = new HeadAndTail(keep);
  const pipes = [shell.stdout, shell.stderr];
  for (const pipe of pipes) pipe?.setEncoding('utf8').on('data', (text: string) => output.add(text));

  const timedOut = await new Promise<boolean>((resolve) => {
    const timer = setTimeout(() => finish(true), timeoutMs);
    const onEnd = (): void => finish(false);
    // Not 'close': a background child that holds the pipes would put that off for ever.
    shell.once('exit', onEnd);
    signal?.addEventListener('abort', onEnd);

    function finish(isLate: boolean): void {
      clearTimeout(timer);
      shell.off('exit', onEnd);
      signal?.removeEventListener('abort', onEnd);
      killTree();
      resolve(isLate);
    }
  });

  if (!signal?.aborted) await drain(shell);
  for (const pipe of pipes) pipe?.destroy();
  signal?.throwIfAborted();

  const { exitCode } = shell;
  const ending = timedOut ? `timed out after ${timeoutMs} ms and was killed` : describeExit(shell);
  return { succeeded: !timedOut && exitCode === 0, ending, exitCode, timedOut, output: output.toString() };
}

function spawnShell(command: string, options: SpawnOptions): ChildProcess {
  if (process.platform === 'win32') return spawn(command, { ...options, shell: true, windowsHide: true });
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'bash'));
  const shell = candidates.find((path) => isAbsolute(path) && existsSync(path)) ?? '/bin/sh';
  // One pipe for both streams keeps their order. `detached` gives the command a session, and no terminal to prompt on.
  // It waits for a line first, so that it never starts if this process dies before it is supervised.
  const script = 'read -r _ && exec "$0" -c "$1" 2>&1 </dev/null';
  return spawn(shell, ['-c', script, shell, command], { ...options, stdio: 'pipe', detached: true });
}

function drain(shell: ChildProcess): Promise<void> {
  const hasExited = shell.exitCode !== null || shell.signalCode !== null;
  if (hasExited && shell.stdout?.closed && shell.stderr?.closed) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, DRAIN_MS);
    shell.once('close', () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

function describeExit({ exitCode, signalCode }: ChildProcess): string {
  return exitCode === null ? `was killed by ${signalCode}` : `exited with status ${exitCode}`;
}
