import type { Summarize } from '../actors/compaction.js';
import { anIntegerFrom, type Check, expecting, shape } from '../internal/check.js';
import { defined, isRecord } from '../internal/json.js';
import type { Policy } from '../machines/policy.js';

/** How a long conversation is fitted into the model's context window. */
export interface CompactionOptions {
  /** The window's size. Without it, the size is learnt from the first overflow error. */
  windowTokens?: number;
  /** Your own way to write a summary, or `false` for none. By default the run's model writes it. */
  summarize?: Summarize | boolean;
}

const someSettings = shape({
  windowTokens: anIntegerFrom(1),
  summarize: expecting('a function, true or false', (value) => ['function', 'boolean'].includes(typeof value)),
});
const aSwitch = expecting('true, false or an object', (value) => typeof value === 'boolean');

export const aCompaction: Check = (value, path) => (isRecord(value) ? someSettings : aSwitch)(value, path);

/** The option as the chart's settings, which are JSON, and the actor's function. */
export function readCompaction(option: boolean | CompactionOptions = false): {
  compaction?: Policy['compaction'];
  summarize?: Summarize;
} {
  if (option === false) return {};
  const { windowTokens, summarize = true } = option === true ? {} : option;
  return {
    compaction: defined({ windowTokens, summarizes: summarize !== false }),
    summarize: typeof summarize === 'function' ? summarize : undefined,
  };
}
