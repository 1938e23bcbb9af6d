import { ResumeError } from './resume-error.js';

export const CHECKPOINT_FORMAT = 'loopchart.checkpoint';
export const CHECKPOINT_VERSION = 2;

/**
 * A run as plain JSON, from which it can go on in any process. Keep it whole, and treat it as opaque.
 * It records what has happened, and names no state of the chart.
 */
export interface Checkpoint {
  format: typeof CHECKPOINT_FORMAT;
  version: number;
  agent: string;
  runId: string;
  model: string;
  /** How many entries the store held for this run. A stale checkpoint fails its first write. */
  seq: number;
}

export function refuseNewer(version: unknown, subject: string, latest: number = CHECKPOINT_VERSION): void {
  if (typeof version !== 'number' || version <= latest) return;
  const message = `${subject} has the newer version ${version}, and this loopchart reads up to ${latest}; upgrade loopchart.`;
  throw new ResumeError('newerVersion', message);
}
