import { foldGrowing } from '../internal/growing.js';
import { memoized } from '../internal/memoized.js';
import type { Limits } from '../providers/limits.js';
import type { ModelRequest, Provider, ProviderContext, RoutingProvider } from '../providers/provider.js';
import { withToolParts } from '../providers/tool-parts.js';
import type { AssistantMessage, Message } from '../transcript/message.js';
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
    const own = fittedTo(chosen, origin, messages);
    const reply = await chosen.complete(
      { model, messages: own, tools, failedCallIds, stream, ...(toolChoice && { toolChoice }) },
      ctx,
    );
    return checkReply(reply, origin, limits);
  };
  return provider.route ? provider.route({ model, messages }, ask) : ask(provider);
}

/** What a view holds that not every provider may be sent. Most hold nothing, and so are not read again at each turn. */
const extrasIn = foldGrowing(
  () => ({ hasParts: false, origins: new Set<string>() }),
  (extras, message: Message) => {
    extras.hasParts ||= 'parts' in message;
    if (message.role === 'assistant' && message.native) extras.origins.add(message.native.origin);
  },
);

function fittedTo(provider: Provider, origin: string, messages: readonly Message[]): readonly Message[] {
  const { hasParts, origins } = extrasIn(messages);
  const fitted = hasParts ? withToolParts(messages, provider) : messages;
  return [...origins].every((each) => each === origin)
    ? fitted
    : fitted.map((each) => withoutForeignData(each, origin));
}

// Request writers know a message by its identity, so each is stripped once.
const withoutNative = memoized(({ native: _, ...plain }: AssistantMessage) => plain);

function withoutForeignData(message: Message, origin: string): Message {
  const isForeign = message.role === 'assistant' && message.native && message.native.origin !== origin;
  return isForeign ? withoutNative(message) : message;
}
