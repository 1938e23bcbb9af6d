import { toFault } from '../internal/fault.js';
import { copy, defined, isRecord } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import { excerpt } from '../internal/text.js';
import type { CallModelInput, CallModelOutput } from '../machines/actor-types.js';
import type { ProviderContext } from '../providers/provider.js';
import type { Message } from '../transcript/message.js';
import { type Delta, type ModelReply, NO_USAGE } from '../transcript/reply.js';
import { checkReply } from './check-reply.js';
import { relayDeltas } from './delta-relay.js';
import { callHook, type Hooks } from './hooks.js';
import { report } from './metrics.js';
import type { Workbench } from './workbench.js';

const MAX_MESSAGE_CHARS = 2000;

/** One request to the model, between its two hooks. It fails with plain data that holds no secret. */
export async function callModel(
  bench: Workbench,
  input: CallModelInput,
  signal: AbortSignal,
  sendDeltas: (deltas: Delta[]) => void,
): Promise<CallModelOutput> {
  const { hooks, secrets } = bench;
  const { model, turn, stream } = input;
  const relay = relayDeltas((deltas) => signal.aborted || sendDeltas(deltas), secrets);
  let reply: ModelReply | undefined;
  try {
    const request = hooks.beforeLLM ? await throughHook(hooks, input) : input;
    signal.throwIfAborted();
    const onDelta = stream ? relay.push : () => {};
    const response = scrub(await measured(bench, request, { signal, onDelta }), secrets);
    relay.close();
    reply = response;
    signal.throwIfAborted();
    if (hooks.afterLLM) await callHook('afterLLM', () => hooks.afterLLM?.({ response: copy(response), model, turn }));
    return {
      streamed: relay.hasSent,
      restated: relay.hasSent && relay.text.trim() !== (response.message.content ?? '').trim(),
      ...response,
    };
  } catch (error) {
    relay.close();
    const { retryable, retryAfterMs, hook, usage } = isRecord(error) ? error : {};
    const failure = scrubFault(defined({ ...toFault(error), retryable, retryAfterMs, hook, usage }), secrets);
    // Shortened after it is scrubbed, or the cut could leave half of a key.
    const message = excerpt(failure.message, MAX_MESSAGE_CHARS);
    // A reply that afterLLM failed on was paid for, and is kept.
    throw defined({ ...failure, message, streamed: relay.hasSent, reply });
  }
}

async function throughHook(hooks: Hooks, input: CallModelInput): Promise<CallModelInput> {
  const { messages, tools, model, turn } = input;
  const changed = await callHook('beforeLLM', () => hooks.beforeLLM?.(copy({ messages, tools, model, turn })));
  // Providers remember a message by its identity, and a hook may return the same one again with new content.
  return { ...input, messages: copy(changed.messages) ?? messages, tools: changed.tools ?? tools };
}

async function measured(bench: Workbench, input: CallModelInput, ctx: ProviderContext): Promise<ModelReply> {
  const { onMetric } = bench;
  if (!onMetric) return complete(bench, input, ctx);
  const { model, turn } = input;
  const startedAt = Date.now();
  let reply: ModelReply | undefined;
  const finish = (): void => {
    const usage = reply?.usage ?? NO_USAGE;
    report(onMetric, { event: 'llm', ms: Date.now() - startedAt, model, turn, isError: !reply, usage });
  };
  // A cancelled request may never settle.
  ctx.signal.addEventListener('abort', finish);
  try {
    reply = await complete(bench, input, ctx);
    return reply;
  } finally {
    ctx.signal.removeEventListener('abort', finish);
    if (!ctx.signal.aborted) finish();
  }
}

async function complete(
  { provider, limits }: Workbench,
  input: CallModelInput,
  ctx: ProviderContext,
): Promise<ModelReply> {
  const { model, tools, failedCallIds, stream } = input;
  // One server may front many vendors, so a signature is bound to the model too.
  const origin = `${provider.name} ${model}`;
  const messages = input.messages.map((message) => withoutForeignData(message, origin));
  return checkReply(await provider.complete({ model, messages, tools, failedCallIds, stream }, ctx), origin, limits);
}

function withoutForeignData(message: Message, origin: string): Message {
  if (message.role !== 'assistant' || !message.native || message.native.origin === origin) return message;
  const { native: _, ...plain } = message;
  return plain;
}
