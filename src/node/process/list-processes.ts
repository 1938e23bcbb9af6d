import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { attempt } from '../../internal/attempt.js';

/** A running process, and what ties it to others. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  /** The leader of its session or, where only `ps` can be asked, of its group. */
  leader: number;
  /** Clock ticks since boot; 0 where unknown. */
  startTicks: number;
}

/** Every process that can be seen. */
export function listProcesses(): ProcessEntry[] {
  if (!existsSync('/proc/self/stat')) return listWithPs();
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (describeProcess(Number(name)) ?? []) : []));
}

/** One process, if it still exists. Linux only. */
export function describeProcess(pid: number): ProcessEntry | undefined {
  const stat = readProc(pid, 'stat');
  if (stat === '') return undefined;
  // The name comes first, in parentheses, and may itself hold spaces and parentheses.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { pid, parent: Number(fields[1]), leader: Number(fields[3]), startTicks: Number(fields[19]) };
}

/** Whether a process was started with this environment variable. Linux only. */
export function hasVariable(pid: number, name: string): boolean {
  return readProc(pid, 'environ').includes(`${name}=`);
}

/** It is empty for a process that has just ended, or is another user's. */
function readProc(pid: number, file: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${file}`, 'latin1')) ?? '';
}

function listWithPs(): ProcessEntry[] {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid='], { encoding: 'utf8' });
  return [...(stdout ?? '').matchAll(/(\d+) +(\d+) +(\d+)/g)].map(([, pid, parent, leader]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(leader),
    startTicks: 0,
  }));
}
