import { messageOf } from '../internal/fault.js';
import { type Endpoint, readEnv, resolveEndpoint, type Vendor } from '../providers/endpoint.js';
import { STYLES, type Style } from '../providers/styles.js';
import type { LoopOptions } from '../runtime/options.js';
import { UsageError } from './exit.js';
import type { Settings } from './settings.js';

export type Server = Pick<Settings, 'style' | 'isStyleFromFlag' | 'baseUrl' | 'isUrlFromFlag'>;

/** The server that the flags name, or else the environment. */
export function chooseServer(named: string | undefined, url?: string): Server {
  const style = named ?? 'openai';
  if (!Object.hasOwn(STYLES, style)) {
    throw new UsageError(`--style must be one of ${Object.keys(STYLES).join(', ')}, but it is "${style}".`);
  }
  const { baseUrl } = endpointAt(url, STYLES[style as Style].vendor);
  return { style: style as Style, isStyleFromFlag: named !== undefined, baseUrl, isUrlFromFlag: url !== undefined };
}

/** The library keeps the environment's key from any other server. Here, the key's owner has named that server. */
export function connectionTo(chosen: Server): Pick<LoopOptions, 'style' | 'baseUrl' | 'apiKey'> {
  const { style, isStyleFromFlag, baseUrl, isUrlFromFlag } = chosen;
  const { vendor } = STYLES[style];
  const { apiKey, server, isEnvironments } = endpointAt(baseUrl, vendor);
  if (apiKey && !isUrlFromFlag && !isEnvironments && readEnv(vendor.urlVariable)) {
    throw new UsageError(
      `This run uses ${server}, but ${vendor.urlVariable} now names another server, whose key must not go there; ` +
        `set ${vendor.urlVariable} and ${vendor.keyVariable} as they were.`,
    );
  }
  if (!apiKey && server === endpointAt(vendor.baseUrl, vendor).server) {
    throw new UsageError(`${server} needs a key; set ${vendor.keyVariable}, or name another server with --base-url.`);
  }
  // With no style, Chat Completions gives way to Responses for a model that needs it.
  return { style: style === 'openai' && !isStyleFromFlag ? undefined : style, baseUrl, apiKey };
}

function endpointAt(baseUrl: string | undefined, vendor: Vendor): Endpoint {
  try {
    return resolveEndpoint({ baseUrl, apiKey: readEnv(vendor.keyVariable) }, vendor);
  } catch (error) {
    const message = messageOf(error)
      .replace('options.baseUrl', '--base-url')
      .replace('options.apiKey', vendor.keyVariable);
    throw new UsageError(message, { cause: error });
  }
}
