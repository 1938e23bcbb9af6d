import type { Endpoint } from '../endpoint.js';
import type { Protocol } from '../protocol.js';
import { openaiSender } from '../send/openai.js';
import { ResponsesReader } from './reader.js';
import { responsesBody } from './request.js';

/** OpenAI's Responses API, used without state: each request carries the whole conversation. */
export function responsesProtocol(endpoint: Endpoint): Protocol {
  return {
    encode: (request) => JSON.stringify(responsesBody(request, endpoint.requestParams)),
    sender: openaiSender(endpoint, '/responses'),
    createReader: (options) => new ResponsesReader(options, endpoint.requestParams?.max_output_tokens),
    accepts: ({ type }) => type !== 'audio',
    readsToolParts: true,
  };
}
