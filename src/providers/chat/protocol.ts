import type { Protocol } from '../protocol.js';
import { OPENAI, openaiSender } from '../send/openai.js';
import { ChatReader } from './reader.js';
import { chatBody } from './request.js';

/** OpenAI's own servers take no other file over this protocol, though a compatible one may. */
const PDF_ONLY = /^https:\/\/([\w-]+\.)*(api\.openai\.com|openai\.azure\.com)(\/|$)/;

/** Chat Completions, on OpenAI or any compatible server. The SDK's own readers lose too much to be used. */
export const chatProtocol: Protocol = {
  vendor: OPENAI,
  senderTo: (endpoint) => openaiSender(endpoint, '/chat/completions'),
  codec: {
    encode: (request, { requestParams, server }) => chatBody(request, requestParams, server),
    Reader: ChatReader,
  },
  accepts({ type, source, mimeType }, { server }) {
    if (type === 'audio') return mimeType === 'audio/wav' || mimeType === 'audio/mp3';
    return type === 'image' || (source === 'data' && (mimeType === 'application/pdf' || !PDF_ONLY.test(server)));
  },
};
