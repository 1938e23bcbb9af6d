#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { messageOf } from '../internal/fault.js';
import type { Command } from './command.js';
import { chart } from './commands/chart.js';
import { check } from './commands/check.js';
import { continueRun, fork } from './commands/follow-up.js';
import { resume } from './commands/resume.js';
import { run } from './commands/run.js';
import { runs } from './commands/runs.js';
import { view } from './commands/view.js';
import { EXIT, UsageError } from './exit.js';
import { overview } from './help.js';
import { useProxy } from './proxy.js';
import { watchInterrupts } from './terminal/interrupts.js';
import { Screen } from './terminal/screen.js';

const COMMANDS: Command[] = [run, resume, continueRun, fork, runs, view, chart, check];

const screen = new Screen();
const signal = watchInterrupts(screen);

async function dispatch([name, ...args]: string[]): Promise<number> {
  const command = COMMANDS.find((each) => each.name === name);
  if (command) return useProxy(screen).then(() => command.start(args, { screen, signal }));
  if (name === undefined) {
    screen.say(overview(COMMANDS));
    return EXIT.usage;
  }
  if (name === 'help' && args[0]) return dispatch([args[0], '--help']);
  if (['--help', '-h', 'help'].includes(name)) await screen.result(overview(COMMANDS));
  else if (['--version', '-v'].includes(name)) await screen.result(version());
  else throw new UsageError(`"${name}" is no command; use one of: ${COMMANDS.map((each) => each.name).join(', ')}.`);
  return EXIT.done;
}

function version(): string {
  // The same path leads there from src/ and from dist/.
  const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

function report(error: unknown): number {
  if (signal.aborted && error === signal.reason) return EXIT.incomplete;
  screen.say(`loopchart: ${messageOf(error)}`, 'red');
  return error instanceof UsageError ? EXIT.usage : EXIT.error;
}

// Node would leave without a word, as when a tool's promise can never settle.
process.once('beforeExit', () => {
  process.exitCode = report(new Error("The agent's code waits for a promise that nothing can settle."));
});

const code = await dispatch(process.argv.slice(2)).catch(report);
await screen.flush();
// An agent's module may have left a timer or a socket open.
process.exit(code);
