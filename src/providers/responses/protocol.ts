import type { Endpoint } from '../endpoint.js';
import type { LazyCodec, Protocol } from '../protocol.js';
import { openaiSender } from '../send/openai.js';

export const RESPONSES_CODEC: LazyCodec = { load: () => import('./codec.js') };

/** OpenAI's Responses API, used without state: each request carries the whole conversation. */
export function responsesProtocol(endpoint: Endpoint): Protocol {
  return {
    sender: openaiSender(endpoint, '/responses'),
    codec: RESPONSES_CODEC,
    accepts: ({ type }) => type !== 'audio',
    readsToolParts: true,
  };
}
