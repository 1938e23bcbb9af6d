import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { StreamScrubber } from '../../internal/secrets.js';
import { HeadAndTail, type Keep } from '../cut-text.js';
import { withGrace } from '../with-grace.js';
import { isFolder } from '../workspace/paths.js';
import { environmentWithout } from './environment.js';
import { superviseTree } from './process-tree.js';
import { checkRunsWhole, findShell } from './shell.js';

interface CommandOptions {
  cwd: string;
  /** Laid over this process's own. */
  env?: NodeJS.ProcessEnv;
  /** Kept out of the command's environment, and out of its output. */
  secrets: readonly string[];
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

/** Runs a shell command, and leaves nothing of it running. Rejects if it cannot start, or is cancelled. */
export async function runCommand(command: string, options: CommandOptions): Promise<CommandResult> {
  const { cwd, secrets, timeoutMs, keep, signal } = options;
  const program = findShell();
  checkRunsWhole(command, program);
  signal?.throwIfAborted();
  // Node would report this as a missing shell.
  if (!isFolder(cwd)) throw new Error(`Cannot run the command: "${cwd}" is not a folder. Create it first.`);

  const marker = `LOOPCHART_COMMAND_${randomUUID().replaceAll('-', '')}`;
  const env = { ...environmentWithout(secrets, options.env), [marker]: '1' };
  const shell = program.start(command, { cwd, env });
  if (shell.pid === undefined) throw (await once(shell, 'error'))[0];
  const { kill: killTree } = superviseTree(shell.pid, marker);
  const closed = new Promise((resolve) => shell.once('close', resolve));
  shell.stdin?.on('error', () => {}).end('\n');

  const output = new HeadAndTail(keep);
  const pipes = [shell.stdout, shell.stderr];
  const scrubbers = pipes.map((pipe) => {
    const scrubber = new StreamScrubber(secrets);
    pipe?.setEncoding('utf8').on('data', (text: string) => output.add(scrubber.push(text)));
    return scrubber;
  });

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

  // Only a process that escaped the kill holds the pipes for long.
  if (!signal?.aborted) await withGrace(closed);
  for (const pipe of pipes) pipe?.destroy();
  for (const scrubber of scrubbers) output.add(scrubber.end());
  signal?.throwIfAborted();

  const { exitCode } = shell;
  const ending = timedOut ? `timed out after ${timeoutMs} ms and was killed` : describeExit(shell);
  return { succeeded: !timedOut && exitCode === 0, ending, exitCode, timedOut, output: output.toString() };
}

/** Completes the sentence "It ...", for a process that has ended. */
export function describeExit({ exitCode, signalCode }: ChildProcess): string {
  return exitCode === null ? `was killed by ${signalCode}` : `exited with status ${exitCode}`;
}
