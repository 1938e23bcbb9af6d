import type { Endpoint } from '../endpoint.js';
import type { Codec, Protocol } from '../protocol.js';
import { openaiSender } from '../send/openai.js';
import { ChatReader } from './reader.js';
import { chatBody } from './request.js';

/** OpenAI's own servers take no other file over this protocol, though a compatible one may. */
const PDF_ONLY = /^https:\/\/([\w-]+\.)*(api\.openai\.com|openai\.azure\.com)(\/|$)/;

const codec: Codec = {
  encode: (request, { requestParams, server }) => chatBody(request, requestParams, server),
  createReader: (options, { requestParams }) => new ChatReader(options, requestParams),
};

/** Chat Completions, on OpenAI or any compatible server. The SDK's own readers lose too much to be used. */
export function chatProtocol(endpoint: Endpoint): Protocol {
  return {
    sender: openaiSender(endpoint, '/chat/completions'),
    codec,
    accepts({ type, source, mimeType }) {
      if (type === 'audio') return mimeType === 'audio/wav' || mimeType === 'audio/mp3';
      return (
        type === 'image' || (source === 'data' && (mimeType === 'application/pdf' || !PDF_ONLY.test(endpoint.server)))
      );
    },
  };
}
