import type { Endpoint } from '../endpoint.js';
import type { Protocol } from '../protocol.js';
import { openaiSender } from '../send/openai.js';
import { ChatReader } from './reader.js';
import { chatBody } from './request.js';

/** OpenAI's own servers take no other file over this protocol, though a compatible one may. */
const PDF_ONLY = /^https:\/\/([\w-]+\.)*(api\.openai\.com|openai\.azure\.com)(\/|$)/;

/** Chat Completions, on OpenAI or any compatible server. The SDK's own readers lose too much to be used. */
export function chatProtocol(endpoint: Endpoint): Protocol {
  return {
    encode: (request) => chatBody(request, endpoint.requestParams, endpoint.server),
    sender: openaiSender(endpoint, '/chat/completions'),
    createReader: (options) => new ChatReader(options, endpoint.requestParams),
    accepts({ type, source, mimeType }) {
      if (type === 'audio') return mimeType === 'audio/wav' || mimeType === 'audio/mp3';
      return (
        type === 'image' || (source === 'data' && (mimeType === 'application/pdf' || !PDF_ONLY.test(endpoint.server)))
      );
    },
  };
}
