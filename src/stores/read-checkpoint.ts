import { ERROR_CAUSES, INCOMPLETE_CAUSES } from '../domain/outcome.js';
import { anAnswer, NEED_FIELDS } from '../domain/pending.js';
import {
  aBoolean,
  anIntegerFrom,
  anObject,
  anything,
  aString,
  type Check,
  expecting,
  listOf,
  oneOf,
  shape,
  someText,
} from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { isRecord, toJson, tryParse } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { aHistory } from '../transcript/history.js';
import { legalName, type Message } from '../transcript/message.js';
import { CHECKPOINT_FORMAT, CHECKPOINT_VERSION, type Checkpoint, type StoredCall } from './checkpoint.js';
import { ResumeError } from './resume-error.js';

const exactly = (checks: Record<string, Check>, optional: Record<string, Check> = {}): Check =>
  shape({ ...checks, ...optional }, Object.keys(checks));

const aCount = anIntegerFrom(0);
const anAmount = expecting('a number from 0 up', (value) => typeof value === 'number' && value >= 0);
const RESULT = { output: aString, isError: aBoolean };
const aResult = exactly(RESULT, { metadata: anObject });
const aRequest = shape(
  { ...NEED_FIELDS, id: someText, agent: someText, call: exactly({ id: someText, name: aString, args: anObject }) },
  ['id', 'kind', 'prompt', 'call'],
);

const PROGRESS: Record<StoredCall['progress'], Record<string, Check>> = {
  waiting: {},
  started: {},
  suspended: { request: aRequest },
  finished: { args: anObject, result: aResult },
};

const aCall: Check = (value, path) => {
  const progress = (value as StoredCall | null)?.progress as StoredCall['progress'];
  oneOf(Object.keys(PROGRESS))(progress, `${path}.progress`);
  const member = exactly({ requests: listOf(aRequest), answers: listOf(anAnswer) }, { checkpoint: anObject });
  const grants = listOf(exactly({ request: aRequest, answer: anAnswer }));
  exactly({ id: someText, name: aString, progress: anything, ...PROGRESS[progress] }, { grants, member })(value, path);
};

const aCheckpoint = exactly(
  {
    format: anything,
    version: anIntegerFrom(1),
    agent: someText,
    runId: someText,
    model: someText,
    seq: aCount,
    messages: listOf(anObject),
    text: aString,
    calls: listOf(aCall),
    toolCalls: listOf(exactly({ name: aString, args: anObject, ...RESULT }, { metadata: anObject })),
    failedCallIds: listOf(aString),
    usage: exactly({ promptTokens: anAmount, completionTokens: anAmount, totalTokens: anAmount }),
    spent: exactly(
      {
        turns: aCount,
        turnsThisAttempt: aCount,
        attempts: anIntegerFrom(1),
        callsRun: aCount,
        callsRefused: aCount,
        cutOffs: aCount,
        wallMs: anAmount,
      },
      { members: aCount },
    ),
  },
  {
    jobs: listOf(exactly({ id: someText, name: someText }, { result: aResult })),
    verdict: exactly({ ok: aBoolean, attempt: aCount }, { reason: aString }),
    stop: exactly(
      { cause: oneOf([...INCOMPLETE_CAUSES, ...ERROR_CAUSES]), bounds: anObject },
      { detail: aString, error: anObject, hook: aString },
    ),
  },
);

/** A checked copy of a checkpoint. It throws a `ResumeError` for one that this agent cannot continue. */
export function readCheckpoint(value: unknown, agent: string): Checkpoint {
  if (!isRecord(value) || value.format !== CHECKPOINT_FORMAT) {
    const fix = "pass an outcome's `checkpoint`, or what toCheckpoint(snapshot) gave";
    throw new ResumeError(
      'corrupt',
      `The checkpoint is corrupt or is none: it is ${describe(value)} without its format; ${fix}.`,
    );
  }
  refuseNewer(value.version, 'The checkpoint');
  let checkpoint: Checkpoint;
  try {
    checkpoint = toJson(value) as unknown as Checkpoint;
    aCheckpoint(checkpoint, 'checkpoint');
    checkTranscript(checkpoint);
  } catch (error) {
    throw new ResumeError('corrupt', `The checkpoint is corrupt: ${messageOf(error)}`);
  }
  for (const { member } of checkpoint.calls)
    if (member?.checkpoint) readCheckpoint(member.checkpoint, member.checkpoint.agent);
  if (checkpoint.agent !== agent) {
    throw new ResumeError(
      'otherAgent',
      `The checkpoint is from a different agent, "${checkpoint.agent}"; "${agent}" cannot resume it.`,
    );
  }
  return checkpoint;
}

export function refuseNewer(version: unknown, subject: string): void {
  if (typeof version !== 'number' || version <= CHECKPOINT_VERSION) return;
  const message =
    `${subject} has the newer version ${version}, ` +
    `and this loopchart reads up to ${CHECKPOINT_VERSION}; upgrade loopchart.`;
  throw new ResumeError('newerVersion', message);
}

function checkTranscript({ messages, calls }: Checkpoint): void {
  if (messages.length === 0) throw new TypeError('checkpoint.messages is empty.');
  const results = calls.map(({ id }): Message => ({ role: 'tool', tool_call_id: id, content: '' }));
  aHistory([...messages, ...results], 'checkpoint.messages');
  const last = messages.at(-1);
  const entries = (last?.role === 'assistant' && last.tool_calls) || [];
  for (const [index, { id, name, progress }] of calls.entries()) {
    const entry = entries[index];
    // A call that may still run must be of the tool that the model named.
    const isSame = entry?.id === id && (progress === 'finished' || entry.function.name === legalName(name));
    if (isSame && isRecord(tryParse(entry.function.arguments))) continue;
    throw new TypeError(`checkpoint.calls[${index}] does not match the last message.`);
  }
}
