import { resolve } from 'node:path';
import { aDuration, shape } from '../internal/check.js';
import type { Verifier } from '../verifiers/verifier.js';
import { aCommand, anEnvironment, aPath } from './checks.js';
import { runCommand } from './process/run-command.js';
import { checkRunsWhole, findShell } from './process/shell.js';

/** Options of {@link commandPasses}. */
export interface CommandPassesOptions {
  /** The folder to run in. Defaults to the current one. */
  cwd?: string;
  /** A command that takes longer is killed, and fails. Defaults to ten minutes. */
  timeoutMs?: number;
  /** Variables laid over this process's own; `undefined` removes one. The model's key is always left out. */
  env?: Record<string, string | undefined>;
}

const DEFAULT_TIMEOUT_MS = 600_000;
// Test runners and compilers sum up at the end.
const KEEP = { headChars: 0, tailChars: 4000 };

const someOptions = shape({ cwd: aPath, timeoutMs: aDuration, env: anEnvironment });

/**
 * A verifier that passes when a shell command exits with 0. Otherwise its reason gives the command, how it ended and
 * the end of its output.
 *
 * @example
 * agent('fixer', { completion: { verify: commandPasses('npm test', { cwd: root }), maxAttempts: 3 } });
 */
export function commandPasses(command: string, options: CommandPassesOptions = {}): Verifier {
  aCommand(command, 'commandPasses: command');
  checkRunsWhole(command, findShell());
  someOptions(options, 'commandPasses: options');
  const { timeoutMs = DEFAULT_TIMEOUT_MS, env } = options;
  const cwd = resolve(options.cwd ?? '.');

  return async (_result, ctx) => {
    const { succeeded, ending, output } = await runCommand(command, {
      cwd,
      env,
      secrets: ctx?.secrets ?? [],
      timeoutMs,
      keep: KEEP,
      signal: ctx?.signal,
    });
    if (succeeded) return { ok: true };
    const printed = output.trim() === '' ? 'It printed nothing.' : `Its output:\n${output.trimEnd()}`;
    return { ok: false, reason: `\`${command}\` ${ending}. ${printed}` };
  };
}
