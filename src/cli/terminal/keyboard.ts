import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadStream } from 'node:tty';
import { attempt } from '../../internal/attempt.js';

const CTRL_C = '\x03';
const DRAIN_MS = 50;

/** Where a person can be asked, if anywhere. A task that was piped in has used standard input up. */
export function findKeyboard(isInputSpent: boolean): ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  if (process.stdin.isTTY) return process.stdin;
  return isInputSpent ? attempt(() => new ReadStream(openSync('/dev/tty', 'r'))) : undefined;
}

/** A stray "y", typed before a command was shown, must not approve it. */
export async function dropTypeAhead(keyboard: ReadStream): Promise<void> {
  const drop = (keys: Buffer): void => {
    if (keys.includes(CTRL_C)) interrupt();
  };
  keyboard.setRawMode(true).on('data', drop).resume();
  await sleep(DRAIN_MS);
  keyboard.off('data', drop).pause().setRawMode(false);
}

/** Shows `preamble`, and reads a line. It rejects once `signal` fires. Ctrl-C and Ctrl-D interrupt the command. */
export async function readLine(
  keyboard: ReadStream,
  { preamble, prompt }: { preamble: string; prompt: string },
  signal: AbortSignal,
): Promise<string> {
  signal.throwIfAborted();
  const lines = createInterface({ input: keyboard, output: process.stderr, terminal: true });
  lines.once('SIGINT', interrupt).once('close', interrupt);
  try {
    process.stderr.write(preamble);
    return (await lines.question(prompt, { signal })).trim();
  } finally {
    lines.off('close', interrupt).close();
  }
}

/** In raw mode, the terminal sends no signal of its own. */
function interrupt(): void {
  process.emit('SIGINT', 'SIGINT');
}
