import { type Fault, toFault } from '../internal/fault.js';
import { copy, defined, fieldsOf, isRecord } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import { excerpt } from '../internal/text.js';
import type { CallModelInput, CallModelOutput } from '../machines/actor-types.js';
import { priced, requirePrices } from '../machines/budgets/prices.js';
import { namesModels } from '../machines/policy.js';
import type { ProviderContext } from '../providers/provider.js';
import type { Delta, ModelReply, Usage } from '../transcript/reply.js';
import { askProvider } from './ask-provider.js';
import { relayDeltas } from './delta-relay.js';
import { providerFor } from './fallbacks.js';
import { callHook } from './hooks.js';
import { isCallAsText, withDeclaredNames } from './misspoken-calls.js';
import type { Step } from './services.js';
import { wrapped } from './step.js';

const MAX_MESSAGE_CHARS = 2000;

/** One model call, between its two hooks. It fails with plain data that holds no secret. */
export async function callModel(
  input: CallModelInput,
  step: Step,
  sendDeltas: (deltas: Delta[]) => void = () => {},
  onRequest?: (request: CallModelInput) => void,
): Promise<CallModelOutput> {
  const { secrets, signal } = step;
  const { hooks } = step.services;
  const { shape } = step.scope.policy;
  const { turn, stream, purpose } = input;
  const relay = relayDeltas((deltas) => signal.aborted || sendDeltas(deltas), secrets);
  let reply: ModelReply | undefined;
  let request = input;
  const called = (): { model?: string } => (namesModels(shape) ? { model: request.model } : {});
  try {
    // A summary's messages have been through the hook, before they were written out as text.
    if (hooks.beforeLLM && !purpose) request = await throughHook(input, step);
    if (input.needsPrice) requirePrices([request.model], shape.prices);
    signal.throwIfAborted();
    onRequest?.(request);
    const ctx = { signal, onDelta: stream ? relay.push : () => {} };
    const given = await wrapped('model', request, step, () => ask(request, step, ctx));
    const response = withDeclaredNames(scrub(given, secrets), request.tools);
    const sent = relay.close();
    reply = response;
    signal.throwIfAborted();
    if (hooks.afterLLM) {
      await callHook('afterLLM', defined({ response: copy(response), model: request.model, turn, purpose }), step);
    }
    return {
      streamed: sent !== undefined,
      restated: sent !== undefined && sent.trim() !== (response.message.content ?? '').trim(),
      ...(isCallAsText(response, request.tools) && { isCallAsText: true }),
      ...called(),
      ...response,
    };
  } catch (error) {
    const streamed = relay.close() !== undefined;
    // A reply that afterLLM failed on was paid for, and is kept.
    throw defined({ ...modelFailure(error, secrets), ...called(), streamed, reply });
  }
}

/** A call is priced here, inside the wrappers, so that metrics and traces see its cost, also when it fails. */
function ask(request: CallModelInput, { services, scope }: Step, ctx: ProviderContext): Promise<ModelReply> {
  const asked = askProvider(providerFor(request, services), request, ctx, services.limits);
  const { prices } = scope.policy.shape;
  if (!prices) return asked;
  return asked.then(
    (reply) => (reply.usage ? { ...reply, usage: priced(reply.usage, request.model, prices) } : reply),
    (error: unknown) => {
      if (!isRecord(error) || !error.usage) throw error;
      throw Object.assign(error, { usage: priced(error.usage as Usage, request.model, prices) });
    },
  );
}

/** What was thrown, as plain data that holds no secret. */
export function modelFailure(error: unknown, secrets: readonly string[]): Fault {
  const { retryable, retryAfterMs, hook, usage } = fieldsOf(error);
  const failure = scrubFault(defined({ ...toFault(error), retryable, retryAfterMs, hook, usage }), secrets);
  // Shortened after it is scrubbed, or the cut could leave half of a key.
  return { ...failure, message: excerpt(failure.message, MAX_MESSAGE_CHARS) };
}

export async function throughHook(input: CallModelInput, step: Step): Promise<CallModelInput> {
  const { messages, tools, model, turn, purpose } = input;
  const changed = await callHook('beforeLLM', copy(defined({ messages, tools, model, turn, purpose })), step);
  const { toolChoice } = changed;
  const request = {
    messages: changed.messages ?? messages,
    tools: changed.tools ?? tools,
    // A name that was chosen for the run's own server means nothing to a fallback's.
    model: input.fallback === undefined ? (changed.model ?? model) : model,
  };
  return { ...input, ...request, ...(toolChoice && { toolChoice }) };
}
