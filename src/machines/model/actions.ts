import { assertEvent } from 'xstate';
import type { GuardArgs } from '../../guards/guard-args.js';
import { hasText, hasToolCalls, replyIn, retryAfterMsOf } from '../../guards/model.js';
import { toFault } from '../../internal/fault.js';
import { fieldsOf, isRecord } from '../../internal/json.js';
import { appended, type ReplyEntry } from '../../transcript/log.js';
import type { AssistantMessage } from '../../transcript/message.js';
import { addUsage, type Delta, type ModelReply, NO_USAGE, type Usage } from '../../transcript/reply.js';
import { viewOf } from '../../transcript/view.js';
import type { CallModelInput, CallModelOutput } from '../actor-types.js';
import { priced } from '../budgets/prices.js';
import { NO_FINAL_REPLY } from '../completion/context.js';
import type { LoopContext } from '../context.js';
import type { LoopEvent } from '../events.js';
import { namesModels } from '../policy.js';
import { toolsOfPhase } from '../rules/context.js';
import { policyIn } from '../scope.js';
import { stopOnFault, stopShort } from '../stopping/actions.js';
import { act, apply, applyOn, applyOnError, together, UNCHANGED, type Update } from '../update.js';
import { modelIn } from './context.js';
import { readCalls } from './read-calls.js';

const REPLIED = 'xstate.done.actor.callModel';
const MAX_BACKOFF_MS = 30_000;

export const GO_ON = 'Your reply was empty. Go on with the task, or give your final reply.';
export const CALL_FOR_REAL =
  'You wrote a tool call as text, so it did not run. Make it as a real tool call, or give your final reply without it.';
const CALL_AS_TEXT = {
  name: 'ModelError',
  code: 'call_as_text',
  message:
    'the model keeps writing tool calls as text; ' +
    "check that the server parses this model's calls, as with its chat template or tool parser",
};

export function modelCall(context: LoopContext): CallModelInput {
  const { turns, stream, failedCallIds, fallback, bounds } = context;
  return {
    messages: viewOf(context),
    tools: toolsOfPhase(context),
    model: modelIn(context),
    turn: turns,
    stream,
    failedCallIds,
    ...(fallback !== undefined && { fallback }),
    ...(bounds.maxCost !== undefined && { needsPrice: true }),
  };
}

type NoteMarks = { isVerdict: true } | { rule: string };

/** Adds a message in the loop's own words, which the model has yet to reply to. */
export function tellModel(context: LoopContext, text: string, marks?: NoteMarks): Partial<LoopContext> {
  const message = { role: 'user', content: text.toWellFormed() } as const;
  return { ...NO_FINAL_REPLY, ...appended(context, { type: 'note', message, ...marks }) };
}

function replyEntry(message: AssistantMessage, { finishReason, isCallAsText }: CallModelOutput): ReplyEntry {
  const isUnfinished = isCallAsText || finishReason === 'length' || finishReason === 'contentFilter';
  return isUnfinished && !message.tool_calls ? { type: 'reply', message, isUnfinished } : { type: 'reply', message };
}

function recordReply(context: LoopContext, reply: CallModelOutput): Update {
  const { calls, entries } = readCalls(context, reply);
  const { role: _role, tool_calls: _calls, ...fields } = reply.message;
  const content = hasText(reply) ? (fields.content?.toWellFormed() ?? null) : null;
  const message: AssistantMessage = {
    role: 'assistant',
    ...fields,
    content,
    ...(calls.length > 0 && { tool_calls: entries }),
  };
  const spent = spend(context, reply.usage, reply.model);
  const turn = context.turns;
  return {
    set: {
      calls,
      text: content ?? context.text,
      hasFinalReply: content !== null && calls.length === 0,
      turns: turn + 1,
      turnsThisAttempt: context.turnsThisAttempt + 1,
      cutOffs: reply.finishReason === 'length' ? context.cutOffs + 1 : 0,
      callsAsText: reply.isCallAsText ? context.callsAsText + 1 : 0,
      retries: 0,
      ...spent.set,
      ...answerer(context),
      // Servers refuse an assistant message that has neither text nor calls.
      ...((content !== null || calls.length > 0) && appended(context, replyEntry(message, reply))),
    },
    emit: [
      ...(reply.restated ? [{ type: 'discard' } as const] : []),
      ...(reply.streamed && !reply.restated ? [] : shown(context, wholeDeltas(reply))),
      ...spent.emit,
      ...calls.map(({ id, name, args }): LoopEvent => ({ type: 'toolCall', id, name, args, turn })),
    ],
  };
}

function answerer(context: LoopContext): Partial<LoopContext> {
  if (context.fallback !== undefined) return { answeredBy: modelIn(context) };
  return context.answeredBy ? { answeredBy: undefined } : {};
}

function shown(context: LoopContext, deltas: Delta[]): Delta[] {
  return policyIn(context).holdsText ? deltas.filter(({ type }) => type !== 'text') : deltas;
}

function wholeDeltas({ reasoning, message }: ModelReply): Delta[] {
  const deltas: Delta[] = [
    { type: 'reasoning', text: reasoning ?? '' },
    { type: 'text', text: message.content ?? '' },
  ];
  return deltas.filter(({ text }) => text !== '');
}

/** An empty reply is a failed model call, though its tokens were spent. */
export function emptyReplyError({ usage = NO_USAGE, streamed, model }: Partial<CallModelOutput>): unknown {
  return { name: 'ModelError', message: 'the reply was empty', code: 'empty_reply', usage, streamed, model };
}

/** Some models fall silent after a tool's result, and would do so again if they were sent the same. */
function retryEmptyReply(context: LoopContext, reply: CallModelOutput): Update {
  const retry = scheduleRetry(context, emptyReplyError(reply));
  return context.turnsThisAttempt > 0 ? together(retry, { set: tellModel(context, GO_ON) }) : retry;
}

function scheduleRetry(context: LoopContext, error: unknown): Update {
  const { retries, bounds } = context;
  const backoff = Math.min(bounds.retryBaseMs * 2 ** retries, Math.max(MAX_BACKOFF_MS, bounds.retryBaseMs));
  const delayMs = retryAfterMsOf(error) ?? backoff;
  return afterFailure(context, error, {
    set: { retries: retries + 1, backoffMs: delayMs },
    emit: [{ type: 'retry', retry: retries + 1, delayMs, error: toFault(error) }],
  });
}

function stopOnModelFault(context: LoopContext, error: unknown): Update {
  const stop = stopOnFault('model', error);
  const { reply, streamed } = fieldsOf(error) as { reply?: ModelReply; streamed?: boolean };
  if (!reply) return afterFailure(context, error, stop);
  const model = modelNamedBy(error);
  const isEmpty = !hasText(reply) && !hasToolCalls(reply) && reply.finishReason === 'stop';
  if (isEmpty) return afterFailure(context, emptyReplyError({ ...reply, streamed, model }), stop);
  return together(recordReply(context, { ...reply, streamed, model }), stop);
}

/** A failed model call may have streamed text, and cost tokens. */
export function afterFailure(context: LoopContext, error: unknown, ...then: Update[]): Update {
  const { usage, streamed } = fieldsOf(error) as { usage?: Usage; streamed?: boolean };
  const discard: Update = streamed ? { set: {}, emit: [{ type: 'discard' }] } : UNCHANGED;
  return together(discard, usage ? spend(context, usage, modelNamedBy(error)) : UNCHANGED, ...then);
}

export function modelNamedBy(error: unknown): string | undefined {
  return isRecord(error) && typeof error.model === 'string' ? error.model : undefined;
}

/** The loop's own actor prices a call, and says which model it `called`. A provided one need do neither. */
export function spend(context: LoopContext, given: Usage = NO_USAGE, called?: string): Required<Update> {
  const { shape } = policyIn(context);
  const model = called ?? modelIn(context);
  const usage = called || given.cost ? given : priced(given, model, shape.prices);
  const total = addUsage(context.usage, usage);
  const event = { type: 'usage', usage, total, turn: context.turns } as const;
  return { set: { usage: total }, emit: [namesModels(shape) ? { ...event, model } : event] };
}

export const modelActions = {
  emitDeltas: act(({ context, event, enqueue }) => {
    assertEvent(event, 'deltas');
    for (const delta of shown(context, event.deltas)) enqueue.emit(delta);
  }),
  recordReply: applyOn(REPLIED, (context, event) => recordReply(context, replyIn(event))),
  askForRealCall: apply((context) => ({ set: tellModel(context, CALL_FOR_REAL) })),
  retryEmptyReply: applyOn(REPLIED, (context, event) => retryEmptyReply(context, replyIn(event))),
  scheduleRetry: applyOnError(scheduleRetry),
  stopOnFilter: applyOn(REPLIED, (_, event) => stopShort('contentFilter', replyIn(event).detail)),
  stopOnCallAsText: apply(() => stopOnFault('model', CALL_AS_TEXT)),
  stopOnEmptyReply: applyOn(REPLIED, (context, event) => stopOnModelFault(context, emptyReplyError(replyIn(event)))),
  stopOnModelFault: applyOnError(stopOnModelFault),
};

export const modelDelays = { backoff: ({ context }: GuardArgs): number => context.backoffMs };
