import { screenPrompt } from '../actors/inbox.js';
import { stepIn } from '../actors/step.js';
import type { Outcome } from '../domain/outcome.js';
import { abortable } from '../internal/abortable.js';
import { toJson, wellFormed } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';
import type { Policy } from '../machines/policy.js';
import { openScope } from '../machines/scope.js';
import { checkRun } from '../machines/starting/input.js';
import { startShared } from '../runtime/machine.js';
import { readLog } from '../transcript/log.js';
import { attachmentOf, type Prompt } from '../transcript/prompt.js';
import { toRun } from '../transcript/run.js';
import type { Folded } from './folded.js';
import type { Settings } from './options.js';
import { ThreadError } from './thread-error.js';

/** A prompt as it is saved. What no run could take is refused here, since once saved it would block the queue. */
export function toSavedPrompt(prompt: Prompt, { assembly: { policy }, maxMessageChars }: Settings): Prompt {
  checkRun({ prompt }, policy);
  const { length } = JSON.stringify(prompt);
  if (length <= maxMessageChars) return scrub(wellFormed(toJson(prompt)), policy.secrets);
  const excess = `The message has ${length} characters, more than options.maxMessageChars (${maxMessageChars})`;
  throw new ThreadError('tooLarge', `${excess}; send less, or raise it.`);
}

/** A saved prompt as this process can send it. Its sender's provider may carry more, and a refusal would block the queue. */
export function carriedOf(prompt: Prompt, { accepts }: Policy): Prompt {
  if (typeof prompt === 'string' || !accepts) return prompt;
  return prompt.map((part) => {
    const attachment = attachmentOf(part);
    if (!attachment || accepts(attachment)) return part;
    return { type: 'text', text: `[The user also sent ${attachment.mimeType}, which cannot be shown here.]` };
  });
}

/** Puts a message to the input guardrails before it is saved. A denial gives the outcome of a run that is not stored. */
export async function denialOf(
  message: { prompt: Prompt; runId: string },
  { log }: Folded,
  { assembly, threadId }: Settings,
): Promise<Outcome | undefined> {
  const { policy, services, context } = assembly;
  if (!policy.shape.screensInput) return undefined;
  const run = toRun({ runId: message.runId, threadId, context }, readLog([...log]).transcript);
  const { timeoutMs } = policy.bounds;
  const signal = timeoutMs === undefined ? new AbortController().signal : AbortSignal.timeout(Math.ceil(timeoutMs));
  const { reason } = await abortable(
    screenPrompt(message.prompt, stepIn(openScope(assembly), run, signal)),
    signal,
  ).catch(() => ({ reason: `the input guardrails gave no verdict within timeoutMs (${timeoutMs})` }));
  if (reason === undefined) return undefined;
  const denying = {
    ...services,
    inputGuardrails: [() => reason],
    store: { append: async () => true, load: async () => [] },
  };
  return (await startShared({ ...assembly, threadId, services: denying }, message).ending).outcome;
}
