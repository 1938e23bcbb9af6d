import { type Fields, fieldsOf, isRecord } from '../../internal/json.js';
import type { Delta, ModelReply, Usage } from '../../transcript/reply.js';
import { openaiUsage } from '../openai-usage.js';
import type { ReaderOptions, ReplyReader } from '../protocol.js';
import { brokenReply, isErrorBody, serverError } from '../server-error.js';
import { stringOf } from '../string-of.js';
import { CallAssembler } from './assemble-calls.js';
import { type Ending, readEnding } from './ending.js';
import { ReasoningFields } from './reasoning.js';
import type { ChatNative } from './request.js';

/** Reads a Chat Completions reply, from deltas, from a whole message, or from a stream that has both. */
export class ChatReader implements ReplyReader {
  usage: Usage | undefined;
  readonly isFinished = false;
  readonly #options: ReaderOptions;
  readonly #calls: CallAssembler;
  readonly #reasoningFields = new ReasoningFields();
  readonly #said = { text: '', reasoning: '', refusal: '', thinking: '' };
  #message: Fields = {};
  #ending: Ending | undefined;

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#calls = new CallAssembler(options);
  }

  get isWhole(): boolean {
    return this.#ending !== undefined;
  }

  readUsage(failure: Fields): void {
    this.#count(failure.usage ?? ownChoice(failure).usage);
  }

  readBody(body: Fields): ModelReply {
    const choice = this.#readEnvelope(body);
    const message = choice.message ?? choice.delta;
    this.#ending = readEnding(choice);
    if (isRecord(message)) this.#readMessage(message);
    else if (!this.isWhole) throw brokenReply(`the reply has no message: ${JSON.stringify(body)}`);
    return this.#reply();
  }

  readEvent(event: Fields): boolean {
    const wasWhole = this.isWhole;
    const choice = this.#readEnvelope(event);
    const hasGrown = isRecord(choice.delta) && this.#readDelta(choice.delta);
    const isNewMessage = isRecord(choice.message) && this.#keepMessage(choice.message);
    // A later "stop" must not hide a cut, and an earlier one does not vouch for what came after it.
    if (!this.#ending || this.#ending.kind === 'stop') {
      this.#ending = readEnding(choice) ?? (hasGrown ? undefined : this.#ending);
    }
    return hasGrown || isNewMessage || wasWhole !== this.isWhole;
  }

  finish(sawDone: boolean): ModelReply {
    this.#readMessage(this.#message);
    if (this.isWhole) return this.#reply();
    if (!sawDone) throw brokenReply('the stream closed before the reply was finished');
    // A proxy writes [DONE] even when the server behind it has died.
    if (this.#calls.mayBeUnfinished) throw brokenReply('the stream ended inside a tool call, with no finish_reason');
    return this.#reply();
  }

  #reply(): ModelReply {
    const { kind, reason } = this.#ending ?? { kind: 'stop', reason: '' };
    const { text, reasoning, refusal, thinking } = this.#said;
    const { calls, signatures } = this.#calls.finish();
    const { fields } = this.#reasoningFields;
    const hasCalls = calls.length > 0;
    if (kind === 'failure') throw brokenReply(`the reply ended with finish_reason "${reason}"`, reason);
    if (/^(tool_(calls?|use)|function_call)$/i.test(reason) && !hasCalls && !refusal) {
      throw brokenReply(`the reply ended with finish_reason "${reason}", but has no call`);
    }
    const { requestParams } = this.#options;
    const maxTokens = requestParams?.max_completion_tokens ?? requestParams?.max_tokens;
    // vLLM says "tool_calls" of a call that the token limit cut, and may close its arguments itself.
    const isAtLimit = hasCalls && this.usage !== undefined && this.usage.completionTokens === maxTokens;
    const native: ChatNative = { fields, calls: signatures, thinking: thinking || undefined };
    return {
      message: { role: 'assistant', content: text || refusal || null, tool_calls: calls },
      finishReason: refusal ? 'contentFilter' : kind === 'stop' && isAtLimit ? 'length' : kind,
      detail: refusal || undefined,
      reasoning: reasoning || undefined,
      native: signatures || thinking || Object.keys(fields).length > 0 ? native : undefined,
      usage: this.usage,
    };
  }

  /** Notes the usage in a body or a chunk, throws the error in it, and gives the choice that is ours. */
  #readEnvelope(body: Fields): Fields {
    const choice = ownChoice(body);
    const groq = fieldsOf(body.x_groq);
    this.#count(body.usage ?? choice.usage ?? groq.usage);
    const isBareError = !body.choices && (body.detail || (body.message && (body.code || body.status)));
    const error = isBareError ? body : [choice, groq].find(isErrorBody);
    if (error) throw serverError(error);
    return choice;
  }

  #count(usage: unknown): void {
    if (!isRecord(usage)) return;
    const counted = openaiUsage(usage);
    if (counted.totalTokens >= (this.usage?.totalTokens ?? 0)) this.usage = counted;
  }

  #keepMessage(message: Fields): boolean {
    const isNew = JSON.stringify(message).length > JSON.stringify(this.#message).length;
    if (isNew) this.#message = message;
    return isNew;
  }

  /** A stream may repeat its deltas as a whole message, so this takes only what they lacked. */
  #readMessage(message: Fields): void {
    const { text, reasoning, refusal } = this.#said;
    if (!reasoning) this.#report('reasoning', this.#reasoningFields.add(message, true));
    if (!text && !refusal) this.#readWords(message);
    if (this.#calls.isEmpty) for (const entry of callEntries(message)) this.#calls.addWhole(entry);
  }

  #readDelta(delta: Fields): boolean {
    const sizeBefore = this.#size;
    const reasoning = this.#reasoningFields.add(delta, false);
    this.#report('reasoning', reasoning);
    this.#readWords(delta);
    const added = callEntries(delta).map((entry) => this.#calls.addFragment(entry));
    return added.includes(true) || reasoning !== undefined || this.#size > sizeBefore;
  }

  get #size(): number {
    const { text, reasoning, refusal } = this.#said;
    return text.length + reasoning.length + refusal.length;
  }

  #readWords({ content, refusal }: Fields): void {
    this.#said.refusal += stringOf(refusal);
    this.#report('text', stringOf(content));
    for (const block of records(content)) {
      const text = textOf(block.thinking ?? block.text);
      this.#said.refusal += stringOf(block.refusal);
      if (block.type === 'thinking') this.#said.thinking += text;
      this.#report(block.type === 'thinking' || block.type === 'reasoning' ? 'reasoning' : 'text', text);
    }
  }

  #report(type: Delta['type'], text: string | undefined): void {
    if (!text) return;
    this.#said[type] += text;
    this.#options.onDelta({ type, text });
  }
}

function ownChoice({ choices }: Fields): Fields {
  return records(choices).find(({ index }) => !Number(index)) ?? {};
}

/** `function_call` is the older spelling, which some servers send blank beside the newer. */
function callEntries({ tool_calls, function_call }: Fields): Fields[] {
  const entries = records(tool_calls);
  return entries.length > 0 ? entries : records(function_call).filter((call) => call.name || call.arguments);
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return records(value)
    .map(({ text }) => stringOf(text))
    .join('');
}

/** A list of one may come as that one alone. */
function records(value: unknown): Fields[] {
  return (Array.isArray(value) ? value : [value]).filter(isRecord);
}
