import { type Answer, anAnswer } from '../domain/pending.js';
import {
  aBoolean,
  aCount,
  aDuration,
  anAmount,
  anObject,
  anything,
  type Check,
  exactly,
  listOf,
  optional,
  someText,
} from '../internal/check.js';
import type { Fault } from '../internal/fault.js';
import { type Fields, stringify } from '../internal/json.js';
import { refuseNewer } from '../stores/checkpoint.js';
import type { Changes } from '../stores/entries.js';
import { ResumeError } from '../stores/resume-error.js';
import { aPrompt, type Prompt } from '../transcript/prompt.js';
import type { StoredEvent } from './stored-events.js';

const THREAD_VERSION = 1;

/** What any process may add to a thread. `by` names that process. */
export type Input = { by: string } & ( // `runId` names the run that it begins, unless it joins one.
  | { type: 'message'; id: string; prompt: Prompt; runId: string; steers?: boolean }
  | { type: 'answers'; answers: readonly Answer[] }
  | { type: 'cancel' }
);

/** One write of a thread, which is a single list in its store. Only the holder of the lease adds the last four. */
export type Entry =
  | Input
  // A process becomes the worker, for as long as it writes at least once in `ms`.
  | { type: 'lease'; by: string; ms: number }
  | { type: 'renew' }
  // A write of the run's journal. With it the run holds every message up to the entry `took`.
  | { type: 'run'; changes: Changes & { version: number }; events: StoredEvent[]; took?: number }
  // The run has ended or paused, and the lease is free. The last event is the outcome.
  | { type: 'rest'; events: StoredEvent[] }
  // The worker cannot go on, and the lease is free.
  | { type: 'release'; error: Fault };

/** `at` is the writer's time. The first entry names the agent. */
export type Stamped = Entry & { seq: number; at: number; agent?: string };

const someEvents = listOf((event, path) => someText((event as Fields).type, `${path}.type`));

const FIELDS: Record<Entry['type'], Record<string, Check>> = {
  message: { by: someText, id: someText, prompt: aPrompt, runId: someText, steers: optional(aBoolean) },
  answers: { by: someText, answers: listOf(anAnswer) },
  cancel: { by: someText },
  lease: { by: someText, ms: aDuration },
  renew: {},
  run: { changes: anObject, events: someEvents, took: optional(aCount) },
  rest: { events: someEvents },
  release: { error: anObject },
};

const STAMP = { thread: anything, type: anything, seq: aCount, at: anAmount, agent: optional(someText) };
const CHECKS = new Map(Object.entries(FIELDS).map(([type, fields]) => [type, exactly({ ...STAMP, ...fields })]));

/** The version is in `thread`, where a run's entry has `version`, so that neither is taken for the other. */
export function writeEntry(entry: Entry, seq: number, agent: string): string {
  return stringify({ thread: THREAD_VERSION, seq, at: Date.now(), ...(seq === 0 && { agent }), ...entry }) as string;
}

/** It throws a `ResumeError` for what is no thread of this version, and another error for damage. */
export function readEntry(text: string, seq: number, id: string): Stamped {
  const entry = JSON.parse(text) as Fields;
  if (seq === 0 && entry.thread === undefined && entry.version !== undefined) {
    throw new ResumeError('runExists', `The store holds a run "${id}", which is no thread; choose another id.`);
  }
  refuseNewer(entry.thread, `The thread "${id}"`, THREAD_VERSION);
  const check = CHECKS.get(entry.type as string);
  if (!check || entry.thread !== THREAD_VERSION || entry.seq !== seq) throw new TypeError('It is out of place.');
  check(entry, 'entry');
  return entry as unknown as Stamped;
}
