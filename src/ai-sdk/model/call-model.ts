import type { LanguageModelV4, LanguageModelV4CallOptions, SharedV4Warning } from '@ai-sdk/provider';
import { abortable } from '../../internal/abortable.js';
import { type Fields, wellFormed } from '../../internal/json.js';
import { DEFAULT_LIMITS } from '../../providers/limits.js';
import type { ModelRequest, ProviderContext } from '../../providers/provider.js';
import { withToolParts } from '../../providers/tool-parts.js';
import { watchReply } from '../../providers/watch-reply.js';
import type { ModelReply } from '../../transcript/reply.js';
import { toModelError } from './errors.js';
import { toPrompt } from './prompt.js';
import { readStream } from './read-stream.js';
import { toReply } from './to-reply.js';

/** What holds for each call of a model. */
interface Calling {
  settings: Fields;
  idleTimeoutMs: number;
  warn: (message: string) => void;
}

/** One model call. A model of AI SDK 6 passes for one of 7, once its prompt is in its own shape. */
export function callModel(
  given: object,
  request: ModelRequest,
  ctx: ProviderContext,
  { settings, idleTimeoutMs, warn }: Calling,
): Promise<ModelReply> {
  const model = given as LanguageModelV4;
  const { signal, limits = DEFAULT_LIMITS } = ctx;
  return watchReply(ctx, idleTimeoutMs, async (watch, onDelta) => {
    try {
      const options = { ...settings, ...optionsOf(request, model), abortSignal: watch.signal };
      const result = request.stream
        ? await readStream(await abortable(model.doStream(options), watch.signal), { watch, limits, onDelta })
        : await abortable(model.doGenerate(options), watch.signal);
      for (const warning of result.warnings ?? []) warn(`The model "${model.modelId}" warns: ${wordsOf(warning)}`);
      if (result.content.some(({ type }) => type === 'file')) {
        warn(`The model "${model.modelId}" made a file, which is left out, since a reply holds only text and calls.`);
      }
      return toReply(result, signerOf(model));
    } catch (error) {
      signal.throwIfAborted();
      throw toModelError(error);
    }
  });
}

const signerOf = ({ provider, modelId }: LanguageModelV4): string => `${provider} ${modelId}`;

function optionsOf(request: ModelRequest, model: LanguageModelV4): LanguageModelV4CallOptions {
  const { messages, failedCallIds, tools, toolChoice = 'auto' } = request;
  const { provider, specificationVersion: version } = model;
  // Providers that speak Chat Completions would write a result's file out as JSON text.
  const fitted = withToolParts(messages, { name: provider, readsToolParts: !provider.endsWith('.chat') });
  const prompt = toPrompt(wellFormed(fitted), failedCallIds, { version, signer: signerOf(model) });
  if (tools.length === 0) return { prompt };
  return {
    prompt,
    tools: tools.map(({ function: { parameters, ...tool } }) => ({
      type: 'function',
      ...tool,
      inputSchema: parameters,
    })),
    toolChoice: typeof toolChoice === 'string' ? { type: toolChoice } : { type: 'tool', toolName: toolChoice.name },
  };
}

function wordsOf(warning: SharedV4Warning): string {
  if ('message' in warning) return warning.message;
  const verdict = warning.type === 'unsupported' ? 'is not supported' : 'is only emulated';
  return `${warning.feature} ${verdict}. ${warning.details ?? ''}`.trim();
}
