import { anthropicProtocol } from './anthropic/protocol.js';
import { chatProtocol } from './chat/protocol.js';
import type { Protocol } from './protocol.js';
import { responsesProtocol } from './responses/protocol.js';

/** A wire protocol: OpenAI's Chat Completions, OpenAI's Responses, or Anthropic's Messages. */
export type Style = 'openai' | 'responses' | 'anthropic';

export const STYLES: Record<Style, Protocol> = {
  openai: chatProtocol,
  responses: responsesProtocol,
  anthropic: anthropicProtocol,
};
