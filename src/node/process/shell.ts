import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, posix, win32 } from 'node:path';

/** The program that runs commands on this system. */
export interface Shell {
  /** Such as "bash" or "cmd.exe". */
  name: string;
  /** Whether it runs every line of a command. `cmd.exe` runs the first, and reports its status as that of all. */
  takesManyLines: boolean;
  start: (command: string, options: Pick<SpawnOptions, 'cwd' | 'env'>) => ChildProcess;
}

/** `bash`, or `/bin/sh` where there is none. On Windows, the shell that Node itself would choose. */
export function findShell(): Shell {
  if (process.platform === 'win32') return windowsShell(process.env.ComSpec || 'cmd.exe');
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'bash'));
  const bash = candidates.find((path) => isAbsolute(path) && existsSync(path));
  return posixShell(bash ?? '/bin/sh');
}

/** Throws for a command of which the shell would run only a part. */
export function checkRunsWhole(command: string, { name, takesManyLines }: Shell): void {
  if (takesManyLines || !/[\r\n]/.test(command.trim())) return;
  throw new TypeError(
    `The command has several lines, which ${name} cannot be trusted to run. ` +
      'Join them with &&, or put them in a script and run that.',
  );
}

function windowsShell(path: string): Shell {
  return {
    name: win32.basename(path),
    takesManyLines: false,
    // After a leading line break, the first line would be an empty one, which succeeds.
    start: (command, options) =>
      spawn(command.trim(), { ...options, stdio: ['ignore', 'pipe', 'pipe'], shell: path, windowsHide: true }),
  };
}

function posixShell(path: string): Shell {
  // One pipe for both streams keeps their order. `detached` gives the command a session, and no terminal to prompt on.
  // It waits for a line first, so that it never starts if this process dies before it is supervised.
  const script = 'read -r _ && exec "$0" -c "$1" 2>&1 </dev/null';
  return {
    name: posix.basename(path),
    takesManyLines: true,
    start: (command, options) =>
      spawn(path, ['-c', script, path, command], { ...options, stdio: 'pipe', detached: true }),
  };
}
