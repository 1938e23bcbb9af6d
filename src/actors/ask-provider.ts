import type { Limits } from '../providers/limits.js';
import type { ModelRequest, Provider, ProviderContext, RoutingProvider } from '../providers/provider.js';
import { withToolParts } from '../providers/tool-parts.js';
import type { Message } from '../transcript/message.js';
import type { ModelReply } from '../transcript/reply.js';
import { checkReply } from './check-reply.js';

/** Gets one checked reply. Whichever provider takes the request sees only its own `native` data, and signs the reply's. */
export function askProvider(
  provider: RoutingProvider,
  { model, messages, tools, failedCallIds, stream, toolChoice }: ModelRequest,
  ctx: ProviderContext,
  limits: Limits,
): Promise<ModelReply> {
  const ask = async (chosen: Provider): Promise<ModelReply> => {
    // One server may front many vendors, so a signature is bound to the model too.
    const origin = `${chosen.name} ${model}`;
    const own = withToolParts(messages, chosen).map((message) => withoutForeignData(message, origin));
    const reply = await chosen.complete(
      { model, messages: own, tools, failedCallIds, stream, ...(toolChoice && { toolChoice }) },
      ctx,
    );
    return checkReply(reply, origin, limits);
  };
  return provider.route ? provider.route({ model, messages }, ask) : ask(provider);
}

function withoutForeignData(message: Message, origin: string): Message {
  if (message.role !== 'assistant' || !message.native || message.native.origin === origin) return message;
  const { native: _, ...plain } = message;
  return plain;
}
