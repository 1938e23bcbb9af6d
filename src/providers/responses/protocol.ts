import type { Protocol } from '../protocol.js';
import { OPENAI, openaiSender } from '../send/openai.js';

/** OpenAI's Responses API, used without state: each request carries the whole conversation. */
export const responsesProtocol: Protocol = {
  vendor: OPENAI,
  senderTo: (endpoint) => openaiSender(endpoint, '/responses'),
  codec: () => import('./codec.js'),
  accepts: ({ type }) => type !== 'audio',
  readsToolParts: true,
};
