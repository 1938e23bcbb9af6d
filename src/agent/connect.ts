import { copy, defined } from '../internal/json.js';
import { mapGrowing } from '../internal/map-growing.js';
import { secretsAmong } from '../internal/secrets.js';
import { resolveEndpoint } from '../providers/endpoint.js';
import { DEFAULT_LIMITS, type Limits } from '../providers/limits.js';
import type { Provider } from '../providers/provider.js';
import { STYLES } from '../providers/styles.js';
import { httpProvider } from '../providers/transport.js';
import type { Message } from '../transcript/message.js';
import type { LoopOptions } from './options.js';

const ENDPOINT_OPTIONS = ['style', 'baseUrl', 'headers', 'fetch', 'requestParams', 'idleTimeoutMs'] as const;

export interface Connection {
  provider: Provider;
  /** Names the provider in messages. */
  carrier: string;
  limits: Limits;
  secrets: string[];
}

/** The provider that the options choose: the caller's own, or a style at an endpoint. */
export function connect(options: LoopOptions): Connection {
  const { provider, style = 'openai', idleTimeoutMs = 300_000 } = options;
  const limits = { ...DEFAULT_LIMITS, ...defined(options.limits ?? {}) };
  if (provider) {
    const unused = ENDPOINT_OPTIONS.find((name) => options[name] !== undefined);
    if (unused) throw new TypeError(`options.${unused} has no effect beside options.provider; remove one of them.`);
    return {
      provider: withOwnCopy(provider),
      carrier: `the provider "${provider.name}"`,
      limits,
      secrets: secretsAmong([options.apiKey]),
    };
  }
  const { vendor, protocol } = STYLES[style];
  const endpoint = resolveEndpoint(options, vendor);
  return {
    provider: httpProvider(style, protocol(endpoint), endpoint, { limits, idleTimeoutMs }),
    carrier: `the style "${style}"`,
    limits,
    secrets: endpoint.secrets,
  };
}

/** A provider that rewrites messages in place must not rewrite the transcript. */
function withOwnCopy(provider: Provider): Provider {
  const copiesOf = mapGrowing(copy<Message>);
  return {
    name: provider.name,
    accepts: provider.accepts?.bind(provider),
    complete: ({ messages, ...request }, ctx) =>
      provider.complete({ messages: [...copiesOf(messages)], ...copy(request) }, ctx),
  };
}
