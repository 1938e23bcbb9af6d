import { ANTHROPIC, anthropicProtocol } from './anthropic/protocol.js';
import { chatProtocol } from './chat/protocol.js';
import type { Endpoint, Vendor } from './endpoint.js';
import type { Protocol } from './protocol.js';
import { responsesProtocol } from './responses/protocol.js';
import { OPENAI } from './send/openai.js';

/** A wire protocol: OpenAI's Chat Completions, OpenAI's Responses, or Anthropic's Messages. */
export type Style = 'openai' | 'responses' | 'anthropic';

export const STYLES: Record<Style, { vendor: Vendor; protocol: (endpoint: Endpoint) => Protocol }> = {
  openai: { vendor: OPENAI, protocol: chatProtocol },
  responses: { vendor: OPENAI, protocol: responsesProtocol },
  anthropic: { vendor: ANTHROPIC, protocol: anthropicProtocol },
};
