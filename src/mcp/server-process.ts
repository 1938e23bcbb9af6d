import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import spawn from 'cross-spawn';
import { superviseTree } from '../node/process/process-tree.js';
import { withGrace } from '../node/with-grace.js';
import { isFolder } from '../node/workspace/paths.js';
import type { McpStdioServer } from './config.js';

/** A stdio server, and all that it starts. */
export interface ServerProcess {
  child: ChildProcessWithoutNullStreams;
  /** Resolves once the server has exited, its descendants are killed and its last output is read. */
  ended: Promise<void>;
  /** Asks the server to exit, and then makes it. */
  stop(): Promise<void>;
}

const isWindows = process.platform === 'win32';

export async function startProcess({ command, args = [], env, cwd }: McpStdioServer): Promise<ServerProcess> {
  // Node would report this as a missing command.
  if (cwd !== undefined && !isFolder(cwd)) throw new Error(`its cwd "${cwd}" is not a folder`);
  const marker = `LOOPCHART_SERVER_${randomUUID().replaceAll('-', '')}`;
  const child = spawn(command, args, {
    cwd,
    // Only listed variables are inherited, so a model's key stays here whatever its variable is called.
    env: { ...getDefaultEnvironment(), ...env, [marker]: '1' },
    // A session of its own ties its descendants to it, and keeps Ctrl-C from killing it before the run has stopped.
    detached: !isWindows,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  const { pid } = child;
  if (pid === undefined) {
    const [error] = (await once(child, 'error')) as [NodeJS.ErrnoException];
    if (error.code !== 'ENOENT') throw error;
    throw new Error('its command was not found; install it or give its full path, and put its arguments in "args"');
  }

  const tree = superviseTree(pid, marker);
  // Each of these faults ends in an exit, which is what gets reported.
  for (const emitter of [child, child.stdin, child.stdout, child.stderr]) emitter.on('error', () => {});
  const drained = new Promise((resolve) => child.once('close', resolve));
  // Not 'close' alone: a descendant that holds the pipes would put that off for ever.
  const exited = Promise.race([new Promise((resolve) => child.once('exit', resolve)), drained]);
  const ended = exited.then(async () => {
    tree.kill();
    await withGrace(drained);
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  });

  async function stop(): Promise<void> {
    if (child.exitCode !== null || child.signalCode !== null) return ended;
    tree.remember();
    if (isWindows) tree.kill();
    child.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await withGrace(exited);
      child.kill(signal);
    }
    await ended;
  }
  return { child, ended, stop };
}
