import type { Delta, ModelReply } from '../transcript/reply.js';
import { type IdleWatch, watchIdle } from './idle-watch.js';
import { DEFAULT_LIMITS, enforce } from './limits.js';
import { ModelError } from './model-error.js';
import type { ProviderContext } from './provider.js';
import { ThinkSplitter, withoutThinkBlock } from './think-block.js';

/** The codes with which providers refuse a prompt, or stop a reply, for its content. */
const FILTERED =
  /^(\w+_policy|image_content_policy_violation|content_filter|content_policy_violation|ResponsibleAIPolicyViolation)$/i;

/**
 * Gets one reply, whatever carries it. Its silences and its text are bounded, a leading `<think>` block is reasoning,
 * and a refusal for content is a filtered reply rather than an error.
 */
export async function watchReply(
  { signal, onDelta, limits = DEFAULT_LIMITS }: ProviderContext,
  idleTimeoutMs: number,
  ask: (watch: IdleWatch, onDelta: (delta: Delta) => void) => Promise<ModelReply>,
): Promise<ModelReply> {
  const watch = watchIdle(signal, idleTimeoutMs);
  const deltas = new ThinkSplitter(onDelta);
  let chars = 0;
  try {
    const reply = await ask(watch, (delta) => {
      enforce(limits, 'maxTextChars', (chars += delta.text.length));
      deltas.push(delta);
    });
    deltas.close();
    return withoutThinkBlock(reply);
  } catch (error) {
    if (!(error instanceof ModelError && FILTERED.test(error.code ?? ''))) throw error;
    const { message: detail, usage } = error;
    return { message: { role: 'assistant', content: null }, finishReason: 'contentFilter', detail, usage };
  } finally {
    watch.stop();
  }
}
