import type { LanguageModel } from 'ai';
import {
  aCount,
  aDuration,
  aFunction,
  anObject,
  aString,
  expecting,
  listOf,
  shape,
  someText,
} from '../internal/check.js';
import { type Fields, fieldsOf } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { warnOnce } from '../internal/warn.js';
import type { Provider } from '../providers/provider.js';
import type { Attachment } from '../transcript/prompt.js';
import { callModel } from './model/call-model.js';
import { canCarry } from './model/files.js';

type Model = Exclude<LanguageModel, string>;

/** The AI SDK's settings for each model call, and the three options at the end, which are ours. */
export interface LanguageModelOptions {
  maxOutputTokens?: number;
  temperature?: number;
  topP?: number;
  topK?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  stopSequences?: string[];
  seed?: number;
  /** How hard the model thinks, such as `'high'`. AI SDK 6 takes this in `providerOptions` alone. */
  reasoning?: string;
  headers?: Record<string, string | undefined>;
  providerOptions?: Record<string, Fields>;
  /** How long a reply may go without progress before it is retried; 300000 by default. */
  idleTimeoutMs?: number;
  /** Whether the model takes such an attachment. A prompt with one that it does not take is refused before it is saved. */
  accepts?: (attachment: Attachment) => boolean;
  /** Hears once of each warning of the model, such as for a setting that it lacks. By default it goes to `console.warn`. */
  onWarning?: (message: string) => unknown;
}

const aNumber = expecting('a number', Number.isFinite);

const someOptions = shape({
  maxOutputTokens: aCount,
  temperature: aNumber,
  topP: aNumber,
  topK: aNumber,
  presencePenalty: aNumber,
  frequencyPenalty: aNumber,
  stopSequences: listOf(aString),
  seed: aNumber,
  reasoning: someText,
  headers: anObject,
  providerOptions: anObject,
  idleTimeoutMs: aDuration,
  accepts: aFunction,
  onWarning: aFunction,
});

/**
 * A provider that asks a language model of AI SDK 6 or 7. Given a function, such as `google` itself, it asks whichever
 * model the loop's `model` names.
 *
 * @example
 * const provider = fromLanguageModel(google('gemini-2.5-flash'), { temperature: 0 });
 * await agent('helper', {}).loop({ provider }, toolkit).run('Hello');
 */
export function fromLanguageModel(
  source: Model | ((modelId: string) => Model),
  options: LanguageModelOptions = {},
): Provider {
  const only = typeof source === 'function' ? undefined : checked(source);
  someOptions(options, 'options');
  const { idleTimeoutMs = 300_000, accepts, onWarning = console.warn, ...settings } = options;
  const warn = warnOnce(onWarning);

  return {
    name: only ? `ai-sdk ${only.provider}` : 'ai-sdk',
    model: only?.modelId,
    readsToolParts: true,
    accepts: (attachment) => canCarry(attachment) && (accepts?.(attachment) ?? true),
    complete(request, ctx) {
      if (only && request.model !== only.modelId) {
        warn(
          `The loop's model is "${request.model}", but "${only.modelId}" answers, since fromLanguageModel was given ` +
            'that one. To choose models by name, give it a function, such as the AI SDK provider itself.',
        );
      }
      const model = typeof source === 'function' ? checked(source(request.model)) : source;
      return callModel(model, request, ctx, { settings, idleTimeoutMs, warn });
    },
  };
}

function checked(model: Model): Model {
  const { specificationVersion: version, doStream } = fieldsOf(model);
  if (typeof doStream !== 'function') {
    const example = typeof model === 'string' ? `gateway(${describe(model)})` : 'google("gemini-2.5-flash")';
    throw new TypeError(`fromLanguageModel takes a language model, such as ${example}, but got ${describe(model)}.`);
  }
  if (version === 'v3' || version === 'v4') return model;
  throw new TypeError(
    `The model "${model.modelId}" has the specificationVersion ${describe(version)}; ` +
      'use its provider package for AI SDK 6 ("v3") or 7 ("v4").',
  );
}
