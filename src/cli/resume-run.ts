import { resolve } from 'node:path';
import type { Answer, PendingRequest } from '../domain/pending.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { isFolder } from '../node/workspace/paths.js';
import { loadRun } from '../runtime/load-checkpoint.js';
import type { Io } from './command.js';
import type { ResumeFlags } from './commands/resume.js';
import { UsageError } from './exit.js';
import { loadAgent } from './files/agent-file.js';
import { StateFolder } from './state-folder.js';
import { findKeyboard } from './terminal/keyboard.js';
import { work } from './work.js';

export async function resumeRun(runId: string, given: ResumeFlags, io: Io): Promise<number> {
  const state = new StateFolder(given['state-dir']);
  const saved = state.load(runId);
  const settings = { ...saved, yes: saved.yes || given.yes === true };
  const flags = { ...given, record: given.record && resolve(given.record) };
  if (!isFolder(settings.folder))
    throw new Error(`The run's folder ${settings.folder} is gone; put it back to resume.`);
  // The agent's own tools, and an MCP server's relative paths, count on it.
  process.chdir(settings.folder);
  const agent = await loadAgent(settings.agentFile);

  return state.withStore(async (store) => {
    const checkpoint = (await loadRun(store, runId))?.checked;
    if (!checkpoint) throw new Error(`The run ${runId} stopped before its first step; start it again.`);
    const answers = answersIn(flags, openRequests(checkpoint));
    if (checkpoint.stop || checkpoint.verdict?.ok) io.screen.say('This run has ended, so nothing more is done.');
    return work({ runId, settings, agent, state, store, keyboard: findKeyboard(false), flags, io }, (loop) =>
      loop.resumeStream(runId, { answers, signal: io.signal }),
    );
  });
}

function openRequests({ calls }: SavedRun): PendingRequest[] {
  const requests = Object.values(calls).flatMap((call) => [
    ...(call.progress === 'suspended' ? [call.request] : []),
    ...(call.member?.requests ?? []),
  ]);
  return [...new Map(requests.map((request) => [request.id, request])).values()];
}

function answersIn(
  { approve, refuse, reason, answer, yes, request: ids }: ResumeFlags,
  open: PendingRequest[],
): Answer[] {
  const unknown = ids?.find((id) => !open.some((request) => request.id === id));
  if (unknown) {
    const waiting = open.map(({ id }) => id).join(', ') || 'nothing';
    throw new UsageError(`The request ${unknown} is unknown or already answered; the run waits for ${waiting}.`);
  }
  const chosen = open.filter(({ id }) => ids?.includes(id) ?? true);
  if (approve) return chosen.map(({ id }) => ({ id, ok: true }));
  if (refuse) return chosen.map(({ id }) => ({ id, ok: false, reason }));
  if (answer === undefined)
    return chosen.filter(({ kind }) => yes && kind === 'approval').map(({ id }) => ({ id, ok: true }));
  // Or `--answer no` would approve a command.
  const questions = chosen.filter(({ kind }) => kind !== 'approval');
  if (questions.length === 0) throw new UsageError('The run asks no question; use --approve or --refuse for a call.');
  return questions.map(({ id }) => ({ id, ok: true, data: answer }));
}
