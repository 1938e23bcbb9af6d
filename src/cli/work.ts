import type { ReadStream } from 'node:tty';
import type { Agent } from '../agent/agent.js';
import { type Loop, loopOfWholeSpec } from '../agent/loop.js';
import type { Outcome } from '../domain/outcome.js';
import type { LoopEvent } from '../machines/events.js';
import { workspaceTools } from '../node/workspace-tools.js';
import type { LoopOptions } from '../runtime/options.js';
import type { Store } from '../stores/store.js';
import { createToolkit } from '../tools/toolkit.js';
import type { Io, Values } from './command.js';
import type { WATCH_FLAGS } from './commands/shared-flags.js';
import { EXIT, UsageError } from './exit.js';
import { connectServers, type McpFile, readMcpFile } from './mcp.js';
import { modelOptionsOf } from './model-options.js';
import { askingFirst, checkDenials, governed } from './policy.js';
import type { Settings } from './settings.js';
import type { StateFolder } from './state-folder.js';
import { askAt } from './terminal/ask.js';
import { showEnding } from './terminal/ending.js';
import { untilInterrupted } from './terminal/interrupts.js';
import { showProgress } from './terminal/progress.js';
import { Steering } from './terminal/steering.js';
import { startWatching } from './watching.js';

/** One process's share of a run. */
export interface Job {
  runId: string;
  settings: Settings;
  agent: Agent;
  state: StateFolder;
  store: Store;
  keyboard: ReadStream | undefined;
  flags: Values<typeof WATCH_FLAGS>;
  io: Io;
  /** The run ended in an earlier process, perhaps with another check than the agent has now, or with none. */
  hasEnded?: boolean;
}

type Begin = (loop: Loop) => AsyncIterable<LoopEvent>;

/** What every command that runs an agent has in common. Resolves to the exit code. */
export async function work(given: Job, begin: Begin): Promise<number> {
  const { settings, state, keyboard, flags, io } = given;
  const mcp = readMcpFile(settings);
  const job = { ...given, agent: governed(given.agent, settings, [state.path, ...(mcp?.envFiles ?? [])]) };
  const modelOptions = modelOptionsOf(settings);
  const watcher = await startWatching({ view: flags.view, record: settings.record });
  try {
    if (watcher.url) io.screen.say(`Watch at ${watcher.url}`);
    const outcome = await runLoop(job, mcp, { ...modelOptions, inspect: watcher.inspect }, begin);
    await report(outcome, job);
    if (watcher.url && keyboard && !io.signal.aborted) {
      io.screen.say('Serving the visualizer until Ctrl-C.');
      await untilInterrupted(io.signal);
    }
    return EXIT[outcome.status];
  } finally {
    await watcher.close();
  }
}

async function runLoop(job: Job, mcp: McpFile | undefined, options: LoopOptions, begin: Begin): Promise<Outcome> {
  const { settings, agent, store, keyboard, io } = job;
  const steering = keyboard && new Steering(keyboard, io.screen);
  // A search that finds the run's own recording would feed the run its own output.
  const skip = settings.record === undefined ? [] : [settings.record];
  const servers = await connectServers(mcp, settings, io);
  try {
    const own = workspaceTools({ root: settings.folder, skip }).map((tool) => askingFirst(tool, settings));
    const toolkit = await createToolkit({ extraTools: [...own, ...servers.tools] });
    checkDenials(settings.deny, agent, toolkit.tools());
    const loop = loopOfWholeSpec(agent, {
      ...options,
      toolkit,
      store,
      waitFor: steering && !agent.spec.waitFor ? askAt(keyboard, steering, io.screen) : undefined,
      onWarning: (message) => io.screen.say(message, 'yellow'),
    });
    io.signal.throwIfAborted();
    steering?.start((line) => loop.steer(line));
    return await follow(begin(loop), job);
  } catch (error) {
    // The library's words for misuse, such as an attachment that the style cannot carry, or a turn past the last.
    const isMisuse = error instanceof TypeError || error instanceof RangeError;
    throw isMisuse ? new UsageError(inFlags(error.message), { cause: error }) : error;
  } finally {
    steering?.stop();
    await servers.close();
  }
}

function inFlags(message: string): string {
  return message
    .replace('budget.maxCost', '--max-cost')
    .replace('add it to options.prices', 'start the run with --price');
}

async function follow(events: AsyncIterable<LoopEvent>, job: Job): Promise<Outcome> {
  const { runId, settings, agent, hasEnded, io } = job;
  const gate = hasEnded ? undefined : agent.spec.completion && (settings.verify ?? "the agent's own check");
  io.screen.say(`Run ${runId}, with ${settings.model}, in ${settings.folder}`, 'bold');
  for await (const event of events) {
    if (event.type === 'outcome') return event.outcome;
    // A resume takes back what a cancel says of the open calls.
    if (!io.signal.aborted) showProgress(event, io.screen, gate);
  }
  throw new Error('The run ended without an outcome.');
}

async function report(outcome: Outcome, { runId, agent, state, flags, hasEnded, io: { screen } }: Job): Promise<void> {
  const { completion, budget = {} } = agent.spec;
  const isVerified = hasEnded ? undefined : completion !== undefined;
  showEnding(outcome, screen, { isVerified, budget, runArgs: [runId, ...state.flags] });
  if (flags.json) await screen.json(outcome);
  // The text of any other run is a claim that nothing has borne out.
  else if (outcome.status === 'done') await screen.result(outcome.text);
}
