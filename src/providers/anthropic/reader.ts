import type { RawMessageStreamEvent, StopReason } from '@anthropic-ai/sdk/resources/messages';
import { type Fields, fieldsOf, isRecord } from '../../internal/json.js';
import type { AssistantMessage } from '../../transcript/message.js';
import { type ModelReply, tokenCount, toUsage, type Usage } from '../../transcript/reply.js';
import type { ReaderOptions, ReplyReader } from '../protocol.js';
import { brokenReply, overflowDuringReply } from '../server-error.js';
import { BlockAssembler } from './blocks.js';
import { maxTokensOf, nativeFor } from './request.js';

type Ending = NonNullable<ModelReply['finishReason']> | 'overflow' | 'failure';

const OWN_ENDINGS: Record<StopReason, Ending> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  tool_use: 'stop',
  max_tokens: 'length',
  refusal: 'contentFilter',
  model_context_window_exceeded: 'overflow',
  pause_turn: 'failure',
  schema_enforcement_failed: 'failure',
};

const ENDINGS = new Map<string, Ending>([
  ...Object.entries(OWN_ENDINGS),
  // Gateways let the reasons of the server behind them through.
  ['', 'stop'],
  ['stop', 'stop'],
  ['tool_calls', 'stop'],
  ['length', 'length'],
  ['content_filter', 'contentFilter'],
  ['content_filtered', 'contentFilter'],
  ['guardrail_intervened', 'contentFilter'],
  ['sensitive', 'contentFilter'],
]);

/** Longer than any model takes to spend its tokens, so that pings cannot hold a run for ever. */
const MAX_THINKING_MS = 3_600_000;

/** Reads a Messages reply. */
export class MessagesReader implements ReplyReader {
  isFinished = false;
  readonly #options: ReaderOptions;
  readonly #startedAt = Date.now();
  readonly #blocks: BlockAssembler;
  readonly #tokens = { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };
  #reasoningTokens = 0;
  #id: unknown;
  #stopReason = '';
  #detail: string | undefined;
  /** A stop reason does not vouch for what came after it, until the message stops. */
  #hasGrownSinceEnding = false;

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#blocks = new BlockAssembler(options);
  }

  get isWhole(): boolean {
    return this.#stopReason !== '' && (!this.#hasGrownSinceEnding || this.isFinished);
  }

  get usage(): Usage {
    const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = this.#tokens;
    return toUsage(input_tokens + cache_creation_input_tokens + cache_read_input_tokens, output_tokens, undefined, {
      cachedTokens: cache_read_input_tokens,
      cacheWriteTokens: cache_creation_input_tokens,
      reasoningTokens: this.#reasoningTokens,
    });
  }

  readUsage({ usage }: Fields): void {
    this.#count(usage);
  }

  readBody(body: Fields): ModelReply {
    this.#readMessage(body);
    if (body.content == null && !this.isWhole) throw brokenReply(`the reply has no content: ${JSON.stringify(body)}`);
    return this.finish(true);
  }

  readEvent(event: Fields, eventName: string | undefined): boolean {
    const { index, content_block: block, delta, message } = event;
    switch ((event.type ?? eventName) as RawMessageStreamEvent['type'] | 'message' | 'ping') {
      case 'message_start':
        // A stream that has only begun is not whole, whatever it says.
        return isRecord(message) && this.#readMessage({ ...message, stop_reason: null });
      case 'content_block_start':
        return this.#noteGrowth(isRecord(block) && this.#blocks.start(index, block));
      case 'content_block_delta':
        return this.#noteGrowth(isRecord(delta) && this.#blocks.extend(index, delta));
      case 'content_block_stop':
        return this.#blocks.stop(index);
      case 'message_delta':
        this.#count(event.usage);
        return isRecord(delta) && this.#readEnding(delta);
      case 'message_stop':
        this.#count(event.usage);
        this.isFinished = true;
        return true;
      case 'message':
        return this.#readMessage(event);
      case 'ping':
        // A model that does not show its thoughts sends nothing else until it has finished them.
        return this.#blocks.isThinking && Date.now() - this.#startedAt < MAX_THINKING_MS;
      default:
        return false;
    }
  }

  finish(sawDone: boolean): ModelReply {
    const reason = this.#stopReason;
    const { usage } = this;
    if (!this.isWhole && !((sawDone || this.isFinished) && this.#blocks.isStopped)) {
      throw brokenReply('the stream closed before the reply was finished', 'broken_reply', usage);
    }
    // A reason that is not known may mean that the reply is not whole.
    const ending = ENDINGS.get(reason) ?? 'failure';
    if (ending === 'failure') throw brokenReply(`the reply ended with stop_reason "${reason}"`, reason, usage);
    if (ending === 'overflow') throw overflowDuringReply(usage);
    const { text, reasoning, calls, layout, hasOpenCall } = this.#blocks.finish();
    if (ending === 'stop' && (hasOpenCall || (reason.startsWith('tool_') && calls.length === 0))) {
      throw brokenReply('the reply has a tool call that did not arrive whole', 'broken_reply', usage);
    }
    const { request, requestParams } = this.#options;
    // vLLM says "tool_use" of a call that the token limit cut, and may close its arguments itself.
    const isAtLimit = calls.length > 0 && usage.completionTokens === maxTokensOf(request.model, requestParams);
    const message: AssistantMessage = { role: 'assistant', content: text || null, tool_calls: calls };
    return {
      message,
      finishReason: ending === 'stop' && isAtLimit ? 'length' : ending,
      detail: this.#detail,
      reasoning: reasoning || undefined,
      native: nativeFor(message, layout, this.#options),
      usage,
    };
  }

  #readMessage(message: Fields): boolean {
    const { id, content, usage } = message;
    const isFirst = this.#blocks.isEmpty;
    // A gateway that retries midway would have two replies read as one.
    if (!isFirst && id !== this.#id) throw brokenReply('the stream began a second message before the first was read');
    this.#id = id;
    this.#count(usage);
    const blocks: unknown[] = typeof content === 'string' ? [{ type: 'text', text: content }] : [content].flat();
    if (isFirst) for (const block of blocks.filter(isRecord)) this.#blocks.addWhole(block);
    return this.#readEnding(message) || isFirst !== this.#blocks.isEmpty;
  }

  #noteGrowth(hasGrown: boolean): boolean {
    this.#hasGrownSinceEnding ||= hasGrown;
    return hasGrown;
  }

  #readEnding({ stop_reason: reason, stop_details: details }: Fields): boolean {
    // A later "end_turn" must not hide that the reply was cut off.
    if (typeof reason !== 'string' || reason === '' || ENDINGS.get(this.#stopReason) !== 'stop') return false;
    const isFirst = !this.isWhole;
    this.#stopReason = reason;
    this.#hasGrownSinceEnding = false;
    if (isRecord(details))
      this.#detail = [details.explanation, details.category].find((said) => typeof said === 'string');
    return isFirst;
  }

  /** Counts are totals so far, and a later event may leave one out or give it as 0. */
  #count(usage: unknown): void {
    if (!isRecord(usage)) return;
    this.#reasoningTokens = tokenCount(fieldsOf(usage.output_tokens_details).thinking_tokens) || this.#reasoningTokens;
    const tokens = this.#tokens;
    for (const name of Object.keys(tokens) as (keyof typeof tokens)[])
      tokens[name] = tokenCount(usage[name]) || tokens[name];
  }
}
