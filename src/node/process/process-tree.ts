import { spawn, spawnSync } from 'node:child_process';
import { attempt } from '../../internal/attempt.js';
import { describeProcess, hasVariable, listProcesses, type ProcessEntry } from './list-processes.js';

// A process that may not be signalled cannot be frozen, and could fork for ever.
const MAX_SWEEPS = 50;

/** A session leader, and all that it starts. */
export interface ProcessTree {
  /** Notes who belongs now. A leader that exits takes with it the only tie to a child in another session. */
  remember(this: void): void;
  /** It is synchronous, so the signals are sent before a cancelled run reports its outcome. */
  kill(this: void): void;
}

/** @param marker A variable in the leader's environment. It gives away daemons, which keep neither parent nor session. */
export function superviseTree(leader: number, marker: string): ProcessTree {
  if (process.platform === 'win32') {
    return {
      remember: () => {},
      kill: () => void spawnSync('taskkill', ['/pid', String(leader), '/t', '/f'], { windowsHide: true }),
    };
  }
  const startTicks = describeProcess(leader)?.startTicks ?? 0;
  const dismissWatchdog = killGroupIfHostDies(leader);
  // With the start of each, since a pid may pass to a stranger.
  const remembered = new Map<number, number>();

  function findMembers(onFound: (member: ProcessEntry) => void): Set<number> {
    const members = new Set([leader]);
    const belongs = (entry: ProcessEntry): boolean =>
      members.has(entry.leader) ||
      members.has(entry.parent) ||
      remembered.get(entry.pid) === entry.startTicks ||
      hasVariable(entry.pid, marker);
    for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
      const before = members.size;
      // Without a process table, the group and those found so far are all that can be reached.
      for (const entry of attempt(listProcesses) ?? []) {
        if (members.has(entry.pid) || entry.startTicks < startTicks || !belongs(entry)) continue;
        members.add(entry.pid);
        onFound(entry);
      }
      if (members.size === before) break;
    }
    return members;
  }

  return {
    remember: () => void findMembers((member) => remembered.set(member.pid, member.startTicks)),
    kill() {
      // Freeze first: killing a parent would hide its children, and one that runs could fork between look and kill.
      trySignal(-leader, 'SIGSTOP');
      const members = findMembers(({ pid }) => trySignal(pid, 'SIGSTOP'));
      for (const pid of [-leader, ...members]) trySignal(pid, 'SIGKILL');
      dismissWatchdog();
    },
  };
}

/** Ctrl-C does not reach another session, and a killed host runs no handler. But its pipes do close. */
function killGroupIfHostDies(leader: number): () => void {
  const watchdog = spawn('/bin/sh', ['-c', `read _; kill -s KILL -- -${leader}`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    env: {},
  });
  // The command is still worth running without one.
  watchdog.on('error', () => {});
  return () => void watchdog.kill('SIGKILL');
}

/** The process may have ended already, or not be ours to signal. */
function trySignal(pid: number, signal: NodeJS.Signals): void {
  attempt(() => process.kill(pid, signal));
}
