import { mapLeaves, toJson } from '../../internal/json.js';
import { randomId } from '../../internal/random-id.js';
import { isSystem, type Message } from '../../transcript/message.js';
import { toUserMessage } from '../../transcript/prompt.js';
import { NO_USAGE } from '../../transcript/reply.js';
import type { LoopContext } from '../context.js';
import type { LoopInput, ResumeInput, RunInput } from '../events.js';
import type { Policy } from '../policy.js';
import { anInput, aResumeInput, checkRun } from '../run-input.js';
import { restoredContext } from './restore.js';
import type { Update } from './update.js';

export function initialContext(policy: Policy, input: LoopInput, now: number): LoopContext {
  if (input.checkpoint === undefined) {
    anInput(input, 'input');
    return withFastShape(freshContext(policy, input, now));
  }
  aResumeInput(input, 'input');
  return restoredContext(freshContext(policy, input, now), input as ResumeInput, policy);
}

/**
 * XState copies the context key by key, and V8 turns an object that gains this many keys that way into a slow
 * dictionary, unless it has seen the shape before. Building it from entries shows it the shape.
 */
function withFastShape(context: LoopContext): LoopContext {
  return Object.fromEntries(Object.entries(context)) as unknown as LoopContext;
}

function freshContext(policy: Policy, input: LoopInput, now: number): LoopContext {
  return {
    agent: policy.agent,
    runId: input.runId ?? randomId(),
    model: input.model ?? policy.model ?? '',
    stream: input.stream ?? policy.stream,
    bounds: policy.bounds,
    messages: input.history ? toJson([...input.history]) : [],
    text: '',
    calls: [],
    toolCalls: [],
    failedCallIds: [],
    jobs: [],
    members: 0,
    usage: NO_USAGE,
    turns: 0,
    turnsThisAttempt: 0,
    attempts: 0,
    callsRun: 0,
    callsRefused: 0,
    cutOffs: 0,
    retries: 0,
    backoffMs: 0,
    startedAt: now,
    wallMs: 0,
    workingSince: null,
    timeoutAt: null,
    deadline: null,
    seq: 0,
    unsaved: 0,
  };
}

export function startRun(context: LoopContext, run: RunInput, policy: Policy, now: number): Update {
  anInput(run, 'run');
  const history = run.history ? toJson([...run.history]) : context.messages;
  const model = run.model ?? context.model;
  checkRun({ ...run, history, model }, policy);
  return {
    set: {
      runId: run.runId ?? context.runId,
      model,
      stream: run.stream ?? context.stream,
      messages: policy.scrub(
        [...withSystemPrompt(history, policy.systemPrompt), toUserMessage(run.prompt)].map(wellFormed),
      ),
      attempts: 1,
      startedAt: now,
    },
  };
}

function wellFormed(message: Message): Message {
  return mapLeaves(message, (leaf) => (typeof leaf === 'string' ? leaf.toWellFormed() : leaf));
}

/** A history begins with the system prompt of the run that made it, which gives way to this agent's. */
function withSystemPrompt(history: Message[], content: string | undefined): Message[] {
  return content ? [{ role: 'system', content }, ...history.slice(isSystem(history[0]) ? 1 : 0)] : history;
}
