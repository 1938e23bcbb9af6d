import { OpenAI } from 'openai';
import { codec as messages } from '../providers/anthropic/codec.js';
import { codec as responses } from '../providers/responses/codec.js';
import { adoptSdk } from '../providers/send/sdk.js';
import { STYLES } from '../providers/styles.js';

/** Hands over all that a first request would load, since a simulated clock cannot hurry an import. */
export function preload(): void {
  adoptSdk(OpenAI);
  STYLES.anthropic.codec = messages;
  STYLES.responses.codec = responses;
}
