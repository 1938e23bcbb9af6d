import { awaitRuling, labelOf } from '../guards/guardrails.js';
import { copy } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';
import type { Denial } from '../machines/actor-types.js';
import type { Prompt } from '../transcript/prompt.js';
import type { Step } from './services.js';

/** Asks the input guardrails in order. The first denial wins. */
export async function screenPrompt(prompt: Prompt, { services, secrets, signal, run }: Step): Promise<Denial> {
  for (const [index, guardrail] of services.inputGuardrails.entries()) {
    signal.throwIfAborted();
    const reason = await awaitRuling(() => guardrail(copy(prompt), run), labelOf(guardrail, index));
    if (reason !== undefined) return { reason: scrub(reason, secrets) };
  }
  return {};
}
