import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import type { Loop } from '../agent/loop.js';
import { scrub } from '../internal/secrets.js';
import type { LoopEvent } from '../machines/events.js';
import { type Io, integerOf } from './command.js';
import type { RunFlags } from './commands/run.js';
import { UsageError } from './exit.js';
import { loadAgent } from './files/agent-file.js';
import { isPiped, promptOf, readTask } from './files/prompt.js';
import { refuseSavedCredentials, secretsOf } from './model-options.js';
import { budgetIn, modelSettingsIn } from './read-flags.js';
import { chooseServer } from './server.js';
import type { Settings } from './settings.js';
import { StateFolder } from './state-folder.js';
import { findKeyboard } from './terminal/keyboard.js';
import { oneLine } from './terminal/text.js';
import { type Job, work } from './work.js';

const MAX_TITLE_CHARS = 60;

export async function startRun(operand: string | undefined, flags: RunFlags, io: Io): Promise<number> {
  const state = new StateFolder(flags['state-dir']);
  const given = settingsIn(flags);
  const task = await readTask(operand, io.signal);
  const prompt = promptOf(task, flags.attach);
  const agent = await loadAgent(given.agentFile);
  const variable = given.style === 'anthropic' ? 'ANTHROPIC_MODEL' : 'OPENAI_MODEL';
  const model = [flags.model, agent.spec.model, process.env[variable]?.trim()].find(
    (name) => name && name !== 'inherit',
  );
  if (!model) throw new UsageError(`No model is named; add --model NAME, or set ${variable}.`);

  const chosen = { model, ...given, ...modelSettingsIn(flags, model) };
  refuseSavedCredentials(chosen);
  const settings = { title: titleOf(task, chosen), ...chosen };
  const saved = JSON.stringify(settings);
  if (scrub(saved, secretsOf(settings)) !== saved) {
    throw new UsageError('The flags are saved with the run, so they must not hold the key; take it out.');
  }
  const keyboard = findKeyboard(isPiped(operand));
  return state.withStore((store) =>
    workAnew({ settings, agent, state, store, keyboard, flags, io }, (loop, runId) =>
      loop.stream(prompt, { runId, signal: io.signal }),
    ),
  );
}

/** Names a new run and saves its settings, which are removed again if the run never begins. */
export async function workAnew(
  job: Omit<Job, 'runId'>,
  begin: (loop: Loop, runId: string) => AsyncIterable<LoopEvent>,
): Promise<number> {
  const runId = randomBytes(4).toString('hex');
  job.state.save(runId, job.settings);
  try {
    return await work({ ...job, runId }, (loop) => begin(loop, runId));
  } finally {
    if ((await job.store.load(runId)).length === 0) job.state.forget(runId);
  }
}

export function titleOf(task: string, settings: Omit<Settings, 'title'>): string {
  return oneLine(scrub(task, secretsOf(settings)), MAX_TITLE_CHARS);
}

function settingsIn(flags: RunFlags): Omit<Settings, 'title' | 'model'> {
  return {
    folder: process.cwd(),
    ...chooseServer(flags.style, flags['base-url']),
    verify: flags.verify,
    maxAttempts: integerOf('max-attempts', flags['max-attempts'], 1),
    agentFile: flags.agent && resolve(flags.agent),
    mcpFile: flags.mcp && resolve(flags.mcp),
    deny: flags.deny?.flatMap((names) => names.trim().split(/\s*,\s*/)).filter(Boolean) ?? [],
    yes: flags.yes ?? false,
    budget: budgetIn(flags),
    record: flags.record && resolve(flags.record),
  };
}
