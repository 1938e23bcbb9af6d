import { assertEvent } from 'xstate';
import { mapLeaves } from '../../internal/json.js';
import { scrub } from '../../internal/secrets.js';
import { type LogEntry, readLog } from '../../transcript/log.js';
import { toUserMessage } from '../../transcript/prompt.js';
import { recordAnswer } from '../approvals/actions.js';
import type { LoopContext } from '../context.js';
import type { RunInput } from '../events.js';
import { policyIn } from '../scope.js';
import { act, applyOn, commit, inSequence, type Update } from '../update.js';
import { anInput, checkRun, openingEvents } from './input.js';

function startRun(context: LoopContext, run: RunInput): Update {
  anInput(run, 'run');
  const policy = policyIn(context);
  const { model = context.model, runId = context.runId, stream = context.stream } = run;
  const history = checkRun({ prompt: run.prompt, history: run.history ?? context.messages, model }, policy);
  const { systemPrompt } = policy;
  const entries: LogEntry[] = [
    ...history.map((message) => ({ type: 'history', message }) as const),
    { type: 'run', runId },
    ...(systemPrompt ? [{ type: 'system', message: { role: 'system', content: systemPrompt } } as const] : []),
    { type: 'prompt', message: toUserMessage(run.prompt) },
  ];
  const { transcript } = readLog(scrub(wellFormed(entries), policy.secrets));
  return { set: { runId, model, stream, attempts: 1, startedAt: policy.now(), ...transcript } };
}

function wellFormed<Value>(value: Value): Value {
  return mapLeaves(value, (leaf) => (typeof leaf === 'string' ? leaf.toWellFormed() : leaf));
}

export const startingActions = {
  /** Takes in the answers that came with a checkpoint, and raises the events that the input stands for. */
  begin: act(({ context, event, enqueue }) => {
    assertEvent(event, 'xstate.init');
    const { input = {} } = event;
    const answering = (input.answers ?? []).map((answer) => (before: LoopContext) => recordAnswer(before, answer));
    commit(context, inSequence(context, answering), enqueue);
    for (const opening of openingEvents(input)) enqueue.raise(opening);
  }),
  startRun: applyOn('run', startRun),
};
