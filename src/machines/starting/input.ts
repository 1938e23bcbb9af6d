import { aBoolean, anything, type Check, shape, someText } from '../../internal/check.js';
import { readHistory } from '../../transcript/history.js';
import type { ContentPart, Message } from '../../transcript/message.js';
import { aPrompt, attachmentOf, type Prompt, type PromptPart } from '../../transcript/prompt.js';
import { checkBounds } from '../budgets/bounded.js';
import { aBudget } from '../budgets/context.js';
import type { MachineEvent, RunInput, StartInput } from '../events.js';
import type { Policy } from '../policy.js';

export const RUN_FIELDS: Record<string, Check> = {
  model: someText,
  history: anything,
  runId: someText,
  stream: aBoolean,
  context: anything,
};

export const anInput: Check = shape({ ...RUN_FIELDS, prompt: anything, type: anything, provisions: anything });

export const RESUME_FIELDS: Record<string, Check> = {
  answers: anything,
  retry: aBoolean,
  budget: aBudget,
  context: anything,
  stream: aBoolean,
};

export const aResumeInput: Check = shape({
  ...RESUME_FIELDS,
  checkpoint: anything,
  isCancelled: aBoolean,
  provisions: anything,
});

/** The events that a machine's input stands for. With none, it waits in `idle` for `run`. */
export function openingEvents({
  checkpoint,
  answers: _,
  provisions: __,
  isCancelled,
  ...run
}: StartInput): MachineEvent[] {
  const cancel: MachineEvent[] = isCancelled ? [{ type: 'cancel' }] : [];
  if (checkpoint !== undefined) return [...cancel, { type: 'restored' }];
  // A prompt that is given but undefined is refused, where waiting for `run` would hang in silence.
  return 'prompt' in run ? [...cancel, { ...(run as RunInput), type: 'run' }] : cancel;
}

/** Refuses what cannot be run, before any model call. It gives the history in our own shape. */
export function checkRun({ prompt, history: given = [], model }: RunInput, policy: Policy, isFork = false): Message[] {
  const history = readHistory(given, 'history');
  if (!isFork || prompt !== undefined) checkPrompt(prompt, policy);
  if (!(model || policy.model)) {
    throw new TypeError("No model is set; give `model` in the loop's options, the agent's spec or the run's options.");
  }
  checkBounds(policy.bounds, model || (policy.model as string), policy);
  for (const [index, { content }] of history.entries()) checkCarried(content, `history[${index}].content`, policy);
  return history;
}

export function checkPrompt(prompt: Prompt, policy: Policy): void {
  aPrompt(prompt, 'prompt');
  checkCarried(prompt, 'prompt', policy);
}

function checkCarried(
  content: string | null | readonly (PromptPart | ContentPart)[],
  path: string,
  policy: Policy,
): void {
  if (typeof content === 'string' || !content || !policy.accepts) return;
  for (const [index, part] of content.entries()) {
    const attachment = attachmentOf(part);
    if (!attachment || policy.accepts(attachment)) continue;
    const name = 'name' in part && part.name ? ` "${part.name}"` : '';
    const { type, mimeType = 'of any type', source } = attachment;
    throw new TypeError(
      `${path}[${index}] is the ${type}${name} (${mimeType}, given by ${source}), ` +
        `which ${policy.carrier} cannot carry; remove it, give it in another form, or use another style.`,
    );
  }
}
