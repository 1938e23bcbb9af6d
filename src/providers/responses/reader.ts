import { type Fields, fieldsOf, isRecord } from '../../internal/json.js';
import type { MessageToolCall } from '../../transcript/message.js';
import type { ModelReply, Usage } from '../../transcript/reply.js';
import { argumentsText } from '../limits.js';
import { openaiUsage } from '../openai-usage.js';
import type { ReaderOptions, ReplyReader } from '../protocol.js';
import { brokenReply, serverError } from '../server-error.js';
import { endingOf } from './ending.js';
import { layoutOf } from './layout.js';
import { Output } from './output.js';
import { type Channel, type ItemType, type OutputItem, PARAGRAPH, textOf } from './output-item.js';

const PIECE = /^response\.(\w+)\.(delta|done)$/;
const END = /^response\.(completed|incomplete|failed|cancelled|done)$/;

/** What each family of `delta` and `done` events writes to. */
const TARGETS = new Map<string, [ItemType, Channel]>([
  ['output_text', ['message', 'text']],
  ['refusal', ['message', 'refusal']],
  ['reasoning_summary_text', ['reasoning', 'summary']],
  ['reasoning_text', ['reasoning', 'text']],
  ['reasoning', ['reasoning', 'text']],
  ['function_call_arguments', ['function_call', 'text']],
]);

/** Reads a Responses reply. A whole body is read as a stream of only its last event. */
export class ResponsesReader implements ReplyReader {
  usage: Usage | undefined;
  readonly #options: ReaderOptions;
  readonly #output: Output;
  /** The channel that is shown of each item: a thought that comes both raw and summarized is shown once. */
  readonly #shown = new Map<OutputItem, Channel>();
  readonly #begun = new Set<ItemType>();
  #response: Fields | undefined;

  constructor(options: ReaderOptions) {
    this.#options = options;
    const { limits } = options;
    this.#output = new Output({ limits, onText: (item, channel, piece) => this.#report(item, channel, piece) });
  }

  get isFinished(): boolean {
    return this.#response !== undefined;
  }

  get isWhole(): boolean {
    return this.isFinished;
  }

  readUsage({ usage, response }: Fields): void {
    const counts = usage ?? fieldsOf(response).usage;
    if (isRecord(counts)) this.usage = openaiUsage(counts);
  }

  readBody(body: Fields): ModelReply {
    if (!Array.isArray(body.output) && typeof body.status !== 'string') {
      throw brokenReply(`the reply has no output: ${JSON.stringify(body)}`);
    }
    this.#end(body);
    return this.finish(true);
  }

  readEvent(event: Fields, eventName: string | undefined): boolean {
    const type = textOf(event.type) || (eventName ?? '');
    const index = event.output_index ?? undefined;
    if (type === 'response.error') {
      this.readUsage(event);
      throw serverError(event);
    }
    if (isRecord(event.item)) {
      if (type === 'response.output_item.added') return this.#output.announce(event.item, index);
      if (type !== 'response.output_item.done') return false;
      this.#output.complete(event.item, index);
      return true;
    }
    const ending = END.exec(type)?.[1];
    if (ending) {
      // Either the event's name or the response's status may be the one to tell that all is not well.
      const response = fieldsOf(event.response);
      const isPlain = ending === 'completed' || ending === 'done';
      const status = isPlain ? (response.status === 'in_progress' ? undefined : response.status) : ending;
      this.#end({ ...response, status });
      return true;
    }
    // Asked to stream, some servers send the whole response as their one event.
    if (event.object === 'response' && END.test(`response.${textOf(event.status)}`)) this.#end(event);
    return this.#readPiece(type, event) || this.isFinished;
  }

  finish(sawDone: boolean): ModelReply {
    const items = withoutPreamble(this.#output.finish());
    const isClosedInOrder = sawDone && items.length > 0 && items.every((item) => item.isDone);
    if (!this.#response && !isClosedInOrder) throw brokenReply('the stream closed before the reply was finished');
    const ending = endingOf(this.#response ?? {}, items, this.usage, this.#options.requestParams?.max_output_tokens);
    const textsOf = (type: ItemType): string =>
      items
        .filter((item) => item.type === type)
        .map((item) => item[this.#shown.get(item) ?? 'text'])
        .filter(Boolean)
        .join(PARAGRAPH);
    const calls = items.filter((item) => item.type === 'function_call').map(toCall);
    const refusal = items.map((item) => item.refusal).join('');
    return {
      message: { role: 'assistant', content: textsOf('message') || refusal || null, tool_calls: calls },
      ...ending,
      usage: this.usage,
      reasoning: textsOf('reasoning') || undefined,
      native: layoutOf(items),
    };
  }

  #end(response: Fields): void {
    this.#response = response;
    this.readUsage(response);
    if (Array.isArray(response.output)) this.#output.restate(response.output.filter(isRecord));
  }

  #readPiece(type: string, event: Fields): boolean {
    const [, family = '', step] = PIECE.exec(type) ?? [];
    const target = TARGETS.get(family);
    if (!target) return false;
    const [itemType, channel] = target;
    const text =
      step === 'delta'
        ? textOf(event.delta)
        : textOf(event.text ?? event.refusal) || argumentsText(this.#options.limits, event.arguments);
    if (text === '') return false;
    const id = textOf(event.item_id ?? event.call_id);
    const item = this.#output.at(itemType, { id, index: event.output_index ?? undefined });
    const part = event.summary_index ?? event.content_index ?? undefined;
    const before = item[channel].length;
    item.identify({ call_id: item.callId || event.call_id, name: item.name || event.name });
    if (step === 'delta') item.addDelta(channel, part, text);
    else item.endPart(channel, part, text);
    return item[channel].length !== before;
  }

  #report(item: OutputItem, channel: Channel, piece: string): void {
    const shown = this.#shown.get(item);
    if (channel === 'refusal' || (shown && shown !== channel)) return;
    const gap = !shown && this.#begun.has(item.type) ? PARAGRAPH : '';
    this.#shown.set(item, channel);
    this.#begun.add(item.type);
    this.#options.onDelta({ type: item.type === 'message' ? 'text' : 'reasoning', text: gap + piece });
  }
}

/** Commentary before a final answer is no part of it, and would fail a verifier that expects JSON. */
function withoutPreamble(items: OutputItem[]): OutputItem[] {
  const isAnswer = items.some(({ phase, text }) => phase === 'final_answer' && text !== '');
  const hasCalls = items.some(({ type }) => type === 'function_call');
  return isAnswer && !hasCalls ? items.filter(({ phase }) => phase !== 'commentary') : items;
}

function toCall({ callId, id, name, text }: OutputItem): MessageToolCall {
  return { id: callId || id, type: 'function', function: { name, arguments: text } };
}
