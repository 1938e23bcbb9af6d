import {
  aBoolean,
  aCount,
  anObject,
  anything,
  aString,
  type Check,
  exactly,
  listOf,
  oneOf,
  optional,
  someText,
} from '../internal/check.js';
import type { LogEntry } from './log.js';

const withMessage = (more: Record<string, Check> = {}): Check =>
  exactly({ type: anything, message: anObject, ...more });

const ENTRIES: Record<LogEntry['type'], Check> = {
  history: withMessage(),
  run: exactly({ type: anything, runId: someText }),
  system: withMessage(),
  prompt: withMessage({ id: optional(someText) }),
  note: withMessage({ rule: optional(someText), isVerdict: optional(aBoolean) }),
  reply: withMessage({ isUnfinished: optional(aBoolean) }),
  compaction: exactly({
    type: anything,
    from: aCount,
    summary: optional(aString),
    todos: optional(aString),
    hiddenBefore: aCount,
    kept: listOf(aCount),
    cut: optional(exactly({ at: listOf(aCount), chars: aCount })),
    length: aCount,
  }),
  result: withMessage({
    name: aString,
    args: anObject,
    isError: aBoolean,
    metadata: optional(anObject),
    ran: aBoolean,
  }),
};

const aType = oneOf(Object.keys(ENTRIES));

export const aLogEntry: Check = (value, path) => {
  const type = (value as LogEntry | null)?.type as LogEntry['type'];
  aType(type, `${path}.type`);
  ENTRIES[type](value, path);
};
