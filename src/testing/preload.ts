import { OpenAI } from 'openai';
import { codec as messages } from '../providers/anthropic/codec.js';
import { MESSAGES_CODEC } from '../providers/anthropic/protocol.js';
import { codec as responses } from '../providers/responses/codec.js';
import { RESPONSES_CODEC } from '../providers/responses/protocol.js';
import { adoptSdk } from '../providers/send/sdk.js';

/** Hands over all that a first request would load, since a simulated clock cannot hurry an import. */
export function preload(): void {
  adoptSdk(OpenAI);
  MESSAGES_CODEC.loaded = messages;
  RESPONSES_CODEC.loaded = responses;
}
