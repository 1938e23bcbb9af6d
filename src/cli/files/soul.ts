import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentConfig } from '../../agent/agent.js';
import { decode, readBytes } from './read.js';

const SOUL =
  'You work on the files in the current folder, with the tools that you are given. Paths are relative to that folder. ' +
  'Read before you change, and change only what the task needs. When the work is finished, say briefly what you did.';

/** The agent's system prompt, or else the command's own, and then what the project's AGENTS.md says. */
export function soulOf(own: AgentConfig['soul'], folder: string): AgentConfig['soul'] {
  const path = join(folder, 'AGENTS.md');
  const guide = existsSync(path) ? decode(readBytes(path), path).trim() : '';
  const guided = (soul: string): string => (guide ? `${soul}\n\nThe project's AGENTS.md says:\n\n${guide}` : soul);
  return typeof own === 'function' ? (run) => guided(own(run)) : guided(own ?? SOUL);
}
