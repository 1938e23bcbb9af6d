import { resolve } from 'node:path';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { isFolder } from '../node/workspace/paths.js';
import { loadRun } from '../runtime/load-checkpoint.js';
import type { Io, Values } from './command.js';
import type { FOLLOW_UP_FLAGS } from './commands/shared-flags.js';
import { loadAgent } from './files/agent-file.js';
import { budgetIn } from './read-flags.js';
import { StateFolder } from './state-folder.js';
import { findKeyboard } from './terminal/keyboard.js';
import type { Job } from './work.js';

/** Opens a saved run in its own folder, with its settings as these flags change them. */
export async function withSavedRun(
  runId: string,
  flags: Values<typeof FOLLOW_UP_FLAGS>,
  io: Io,
  use: (job: Job, checkpoint: SavedRun) => Promise<number>,
): Promise<number> {
  const state = new StateFolder(flags['state-dir']);
  const saved = state.load(runId);
  const budget = budgetIn(flags);
  const record = flags.record ? resolve(flags.record) : saved.record;
  if (!isFolder(saved.folder)) throw new Error(`The run's folder ${saved.folder} is gone; put it back to resume.`);
  // The agent's own tools, and an MCP server's relative paths, count on it.
  process.chdir(saved.folder);
  const agent = await loadAgent(saved.agentFile);

  return state.withStore(async (store) => {
    const checkpoint = (await loadRun(store, runId))?.checked;
    if (!checkpoint) throw new Error(`The run ${runId} stopped before its first step; start it again.`);
    const yes = saved.yes || flags.yes === true;
    const settings = { ...saved, yes, record, budget: { ...saved.budget, ...checkpoint.budget, ...budget } };
    return use({ runId, settings, agent, state, store, keyboard: findKeyboard(false), flags, io }, checkpoint);
  });
}
