import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { defined } from '../internal/json.js';
import { scrub, secretsAmong } from '../internal/secrets.js';
import { type Io, integerOf } from './command.js';
import type { RunFlags } from './commands/run.js';
import { UsageError } from './exit.js';
import { loadAgent } from './files/agent-file.js';
import { isPiped, promptOf, readTask } from './files/prompt.js';
import { chooseServer, connectionTo } from './server.js';
import type { Settings } from './settings.js';
import { StateFolder } from './state-folder.js';
import { findKeyboard } from './terminal/keyboard.js';
import { oneLine } from './terminal/text.js';
import { work } from './work.js';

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

  const secrets = secretsAmong([connectionTo(given).apiKey]);
  if ([given.verify, given.baseUrl].some((text) => scrub(text, secrets) !== text)) {
    throw new UsageError('--verify and the URL are saved with the run, so they must not hold the key; take it out.');
  }
  const settings = { title: oneLine(scrub(task, secrets), MAX_TITLE_CHARS), model, ...given };
  const runId = randomBytes(4).toString('hex');
  const keyboard = findKeyboard(isPiped(operand));

  return state.withStore(async (store) => {
    state.save(runId, settings);
    try {
      return await work({ runId, settings, agent, state, store, keyboard, flags, io }, (loop) =>
        loop.stream(prompt, { runId, signal: io.signal }),
      );
    } finally {
      if (!(await store.list()).some((run) => run.runId === runId)) state.forget(runId);
    }
  });
}

function settingsIn(flags: RunFlags): Omit<Settings, 'title' | 'model'> {
  const integer = (name: Extract<keyof RunFlags, `max-${string}`>, least: number): number | undefined =>
    integerOf(name, flags[name], least);
  return {
    folder: process.cwd(),
    ...chooseServer(flags.style, flags['base-url']),
    verify: flags.verify,
    maxAttempts: integer('max-attempts', 1),
    agentFile: flags.agent && resolve(flags.agent),
    mcpFile: flags.mcp && resolve(flags.mcp),
    deny: flags.deny?.flatMap((names) => names.trim().split(/\s*,\s*/)).filter(Boolean) ?? [],
    yes: flags.yes ?? false,
    budget: defined({
      maxTurns: integer('max-turns', 1),
      maxTokens: integer('max-tokens', 0),
      maxToolCalls: integer('max-tool-calls', 0),
      maxWallMs: integer('max-wall-ms', 1),
    }),
  };
}
