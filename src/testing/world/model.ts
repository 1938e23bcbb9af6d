import { messageOf } from '../../internal/fault.js';
import { excerpt } from '../../internal/text.js';
import { ModelError } from '../../providers/model-error.js';
import type { Provider } from '../../providers/provider.js';
import type { LoopOptions } from '../../runtime/options.js';
import { toUsage } from '../../transcript/reply.js';
import { type HttpErrorReply, type MessageReply, type Reply, reply } from '../reply.js';
import { scriptedModel } from '../scripted-model.js';
import { callsOf } from '../wire.js';
import type { World } from './world.js';

const FINISH_REASONS = { complete: 'stop', cutOff: 'length', filtered: 'contentFilter' } as const;

/** Options that reach a scripted server in the user's own style, so that the real request and parsing code runs. */
export function scriptedServer(world: World, own: LoopOptions): LoopOptions {
  const { baseUrl, apiKey } = scriptedModel([]).options;
  const scriptedFetch: typeof fetch = async (input, init = {}) => {
    // A model for each request, since one that kept a long run's every request would hold its transcript squared.
    const model = scriptedModel(async ({ url, signal }) => {
      const next = await replyOf(world, signal);
      if (world.isReal('fetch') && next.kind === 'message') await expectOk(await (own.fetch ?? fetch)(url, init));
      return next;
    });
    const response = await model.fetch(input, init);
    try {
      model.assertDone();
    } catch (error) {
      world.refusal ??= messageOf(error);
    }
    return response;
  };
  const server = world.isReal('fetch') ? {} : { baseUrl, apiKey, headers: undefined };
  // A fallback keeps its name, for the chart, and loses its server, so that its calls are scripted too.
  const fallbacks = own.fallbacks?.map(({ model }) => ({ model }));
  return { ...server, provider: undefined, client: undefined, fallbacks, fetch: scriptedFetch };
}

/** Gives the same replies with no request to write or read, for a search that makes thousands. */
export function scriptedProvider(world: World): Provider {
  return {
    name: 'scripted',
    async complete(_, { signal, onDelta }) {
      const next = (await replyOf(world, signal)) as MessageReply | HttpErrorReply;
      if (next.kind === 'httpError')
        throw new ModelError(next.message, { status: next.status, code: next.code, retryAfterMs: next.headers && 0 });
      const { text, ending, usage } = next;
      if (text) onDelta({ type: 'text', text });
      return {
        message: { role: 'assistant', content: text ?? null, tool_calls: callsOf(next, 0) },
        finishReason: FINISH_REASONS[ending],
        usage: toUsage(usage?.promptTokens ?? 0, usage?.completionTokens ?? 0),
      };
    },
  };
}

async function replyOf(world: World, signal: AbortSignal): Promise<Reply> {
  const { actor, reply: next = reply.text('A scripted text.') } = world.latest;
  if (actor === 'callModel') await world.holdResult(actor, signal);
  return next;
}

async function expectOk(response: Response): Promise<void> {
  const body = await response.text();
  if (!response.ok) throw new Error(`your fetch answered ${response.status}: ${excerpt(body)}`);
}
