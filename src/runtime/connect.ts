import { mapGrowing } from '../internal/growing.js';
import { copy, defined } from '../internal/json.js';
import { secretsAmong } from '../internal/secrets.js';
import { resolveEndpoint } from '../providers/endpoint.js';
import { DEFAULT_LIMITS, type Limits } from '../providers/limits.js';
import type { Provider } from '../providers/provider.js';
import { STYLES } from '../providers/styles.js';
import { switchingToResponses } from '../providers/switch-to-responses.js';
import { httpProvider } from '../providers/transport.js';
import type { Message } from '../transcript/message.js';
import type { LoopOptions } from './options.js';

/** The options that each way of sending has no use for. */
const UNUSED_BESIDE = {
  provider: ['style', 'baseUrl', 'headers', 'fetch', 'requestParams', 'idleTimeoutMs', 'transport', 'client'],
  client: ['baseUrl', 'apiKey', 'fetch'],
} as const;

export interface Connection {
  provider: Provider;
  /** Names the provider in messages. */
  carrier: string;
  limits: Limits;
  secrets: string[];
}

/** The provider that the options choose: the caller's own, or a style at an endpoint. */
export function connect(options: LoopOptions): Connection {
  refuseUnused(options);
  const { provider, style = 'openai' } = options;
  const limits = { ...DEFAULT_LIMITS, ...defined(options.limits ?? {}) };
  if (provider) {
    return {
      provider: withOwnCopy(provider, limits),
      carrier: `the provider "${provider.name}"`,
      limits,
      secrets: secretsAmong([options.apiKey]),
    };
  }
  const endpoint = resolveEndpoint(options, STYLES[style].vendor);
  const isStyleGiven = options.style !== undefined;
  return {
    provider:
      style === 'openai' ? switchingToResponses(endpoint, limits, isStyleGiven) : httpProvider(style, endpoint, limits),
    carrier: `the style "${style}"`,
    limits,
    secrets: endpoint.secrets,
  };
}

function refuseUnused(options: LoopOptions): void {
  const { client, style, transport } = options;
  for (const way of ['provider', 'client'] as const) {
    const unused = options[way] && UNUSED_BESIDE[way].find((name) => options[name] !== undefined);
    if (unused) throw new TypeError(`options.${unused} has no effect beside options.${way}; remove one of them.`);
  }
  if (client && (style === 'anthropic' || transport === 'fetch')) {
    const other = style === 'anthropic' ? "the style 'anthropic'" : "the transport 'fetch'";
    throw new TypeError(`options.client has no effect with ${other}; remove one of them.`);
  }
}

/** A provider that rewrites messages in place must not rewrite the transcript. */
function withOwnCopy(provider: Provider, limits: Limits): Provider {
  const copiesOf = mapGrowing(copy<Message>);
  return {
    name: provider.name,
    model: provider.model,
    accepts: provider.accepts?.bind(provider),
    readsToolParts: provider.readsToolParts,
    complete: ({ messages, ...request }, ctx) =>
      provider.complete({ messages: copiesOf(messages).slice(), ...copy(request) }, { ...ctx, limits: { ...limits } }),
  };
}
