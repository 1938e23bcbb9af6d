import { anIntegerFrom, anything, exactly, listOf, someText } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { type Fields, isRecord, toJson, tryParse } from '../../internal/json.js';
import { describe } from '../../internal/text.js';
import { CHECKPOINT_FORMAT, refuseNewer } from '../../stores/checkpoint.js';
import { ResumeError } from '../../stores/resume-error.js';
import { fromVersion1 } from '../../stores/version-1.js';
import { aLogEntry } from '../../transcript/check-log.js';
import { aHistory } from '../../transcript/history.js';
import { readLog } from '../../transcript/log.js';
import { legalName, type Message } from '../../transcript/message.js';
import { CONTEXT_PARTS } from '../context-parts.js';
import type { SavedRun } from './to-checkpoint.js';

const aCheckpoint = exactly(
  Object.assign(
    { format: anything, version: anIntegerFrom(1), agent: someText, runId: someText, log: listOf(aLogEntry) },
    ...CONTEXT_PARTS.map(({ stored }) => stored),
  ),
);

/** A checked copy of a checkpoint, at today's version. It throws a `ResumeError` for one that cannot be continued. */
export function readCheckpoint(value: unknown, agent?: string): SavedRun {
  return checkSaved(value, agent, toJson);
}

/** The same for JSON that nobody else holds, which needs no copy. */
export function checkSaved(value: unknown, agent?: string, own = (fields: Fields): Fields => fields): SavedRun {
  if (!isRecord(value) || value.format !== CHECKPOINT_FORMAT) {
    const fix = "pass an outcome's `checkpoint`, or what toCheckpoint(snapshot) gave";
    throw new ResumeError(
      'corrupt',
      `The checkpoint is corrupt or is none: it is ${describe(value)} without its format; ${fix}.`,
    );
  }
  refuseNewer(value.version, 'The checkpoint');
  let saved: SavedRun;
  try {
    saved = (value.version === 1 ? fromVersion1(own(value)) : own(value)) as unknown as SavedRun;
    aCheckpoint(saved, 'checkpoint');
    checkCalls(saved);
  } catch (error) {
    throw new ResumeError('corrupt', `The checkpoint is corrupt: ${messageOf(error)}`);
  }
  for (const { member } of Object.values(saved.calls)) {
    if (member?.checkpoint) member.checkpoint = checkSaved(member.checkpoint);
  }
  if (agent === undefined || saved.agent === agent) return saved;
  const message = `The checkpoint is from a different agent, "${saved.agent}"; "${agent}" cannot resume it.`;
  throw new ResumeError('otherAgent', message);
}

/** Each call of the last reply has either a result in the log or its progress in `calls`. */
function checkCalls({ log, calls }: SavedRun): void {
  if (!log.some(({ type }) => type === 'run')) throw new TypeError('checkpoint.log holds no run.');
  const { transcript, open } = readLog(log);
  const written = open?.message.tool_calls ?? [];
  const results = written.map(({ id }): Message => ({ role: 'tool', tool_call_id: id, content: '' }));
  aHistory(transcript.messages.concat(results), 'checkpoint.messages');
  for (const [index, { id, name, progress }] of Object.entries(calls)) {
    const entry = written[Number(index)];
    // A call that may still run must be of the tool that the model named.
    const isSame = entry?.id === id && (progress === 'invalid' || entry.function.name === legalName(name));
    if (isSame && !open?.results.has(id) && isRecord(tryParse(entry.function.arguments))) continue;
    throw new TypeError(`checkpoint.calls[${index}] does not match the last reply.`);
  }
  const lost = written.find(({ id }, index) => !calls[index] && !open?.results.has(id));
  if (lost) throw new TypeError(`checkpoint.log has no result for tool call "${lost.id}".`);
}
