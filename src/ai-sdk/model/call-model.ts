import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4GenerateResult,
  SharedV4Warning,
} from '@ai-sdk/provider';
import { type Fields, wellFormed } from '../../internal/json.js';
import { watchIdle } from '../../providers/idle-watch.js';
import { DEFAULT_LIMITS } from '../../providers/limits.js';
import type { ModelRequest, ProviderContext } from '../../providers/provider.js';
import { FILTERED } from '../../providers/server-error.js';
import { ThinkSplitter, withoutThinkBlock } from '../../providers/think-block.js';
import { withToolParts } from '../../providers/tool-parts.js';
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
export async function callModel(
  given: object,
  request: ModelRequest,
  { signal, onDelta, limits = DEFAULT_LIMITS }: ProviderContext,
  { settings, idleTimeoutMs, warn }: Calling,
): Promise<ModelReply> {
  const model = given as LanguageModelV4;
  const watch = watchIdle(signal, idleTimeoutMs);
  const deltas = new ThinkSplitter(onDelta);
  try {
    const options = { ...settings, ...optionsOf(request, model), abortSignal: watch.signal };
    let result: LanguageModelV4GenerateResult;
    if (request.stream) {
      const { stream } = await watch.until(Promise.resolve(model.doStream(options)));
      result = await readStream(stream, { watch, limits, onDelta: (delta) => deltas.push(delta) });
    } else {
      result = await watch.until(Promise.resolve(model.doGenerate(options)));
    }
    deltas.close();
    for (const warning of result.warnings ?? []) warn(`The model "${model.modelId}" warns: ${wordsOf(warning)}`);
    if (result.content.some(({ type }) => type === 'file')) {
      warn(`The model "${model.modelId}" made a file, which is left out, since a reply holds only text and calls.`);
    }
    return withoutThinkBlock(toReply(result, signerOf(model)));
  } catch (thrown) {
    signal.throwIfAborted();
    const error = toModelError(thrown);
    if (!FILTERED.test(error.code ?? '')) throw error;
    return { message: { role: 'assistant', content: null }, finishReason: 'contentFilter', detail: error.message };
  } finally {
    watch.stop();
  }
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
