import type { RawContentBlockDelta } from '@anthropic-ai/sdk/resources/messages';
import { type Fields, isRecord, tryParse } from '../../internal/json.js';
import type { MessageToolCall } from '../../transcript/message.js';
import { JsonScanner } from '../json-scanner.js';
import { argumentsText, enforce, enforceArguments } from '../limits.js';
import type { ReaderOptions } from '../protocol.js';
import { brokenReply } from '../server-error.js';
import { stringOf } from '../string-of.js';
import type { Layout } from './layout.js';

interface Draft {
  /** The block as it began. Text, thinking and a signature grow in place. */
  fields: Fields;
  index: unknown;
  /** The streamed input of a tool. */
  json: string;
  scanner?: JsonScanner;
  isStopped: boolean;
}

/** The content of a reply. */
interface Content {
  text: string;
  reasoning: string;
  calls: MessageToolCall[];
  /** Undefined when text and calls say it all. */
  layout: Layout | undefined;
  /** Whether a call has neither a stop nor whole arguments. */
  hasOpenCall: boolean;
}

/** Puts content blocks together. Compatible servers omit, reuse and mix up indexes, so a delta's type counts too. */
export class BlockAssembler {
  readonly #options: ReaderOptions;
  readonly #drafts: Draft[] = [];
  readonly #byIndex = new Map<unknown, Draft>();
  readonly #lastOfType = new Map<unknown, Draft>();
  #callCount = 0;

  constructor(options: ReaderOptions) {
    this.#options = options;
  }

  get isEmpty(): boolean {
    return this.#drafts.length === 0;
  }

  get isStopped(): boolean {
    return this.#drafts.every((draft) => draft.isStopped);
  }

  get isThinking(): boolean {
    const last = this.#drafts.at(-1);
    return last?.fields.type === 'thinking' && !last.isStopped;
  }

  addWhole(block: Fields): void {
    this.#open(block, Symbol('whole')).isStopped = true;
  }

  /** Like the next two methods, it says whether the event added anything. */
  start(index: unknown, block: Fields): boolean {
    const open = this.#byIndex.get(index);
    // Some servers announce a call again before each of its fragments.
    if (open && !open.isStopped && isSameCall(open.fields, block) && !hasInput(block)) return false;
    this.#open(block, index);
    return true;
  }

  stop(index: unknown): boolean {
    const draft = this.#byIndex.get(index) ?? this.#drafts.at(-1);
    if (!draft || draft.isStopped) return false;
    draft.isStopped = true;
    return true;
  }

  extend(index: unknown, delta: Fields): boolean {
    switch (delta.type as RawContentBlockDelta['type']) {
      case 'text_delta':
        return this.#write(index, 'text', stringOf(delta.text));
      case 'thinking_delta':
        return this.#write(index, 'thinking', stringOf(delta.thinking));
      case 'signature_delta':
        return this.#sign(index, stringOf(delta.signature));
      case 'input_json_delta':
        return this.#addInput(index, argumentsText(this.#options.limits, delta.partial_json));
      default:
        return false;
    }
  }

  finish(): Content {
    const content = { text: '', reasoning: '', calls: [] as MessageToolCall[], hasOpenCall: false };
    const layout: Layout = [];
    const seen = new Map<unknown, string>();
    for (const { fields, index, json, isStopped } of this.#drafts) {
      if (fields.type === 'tool_use') {
        const isBare = json.trim() === '' || json === '{}';
        const input = isBare && hasInput(fields) ? argumentsText(this.#options.limits, fields.input) : json;
        content.hasOpenCall ||= !isStopped && tryParse(input) === undefined;
        const call: MessageToolCall = {
          id: stringOf(fields.id),
          type: 'function',
          function: { name: stringOf(fields.name), arguments: input || '{}' },
        };
        // Some servers send a whole block twice. Running it twice would repeat its effect.
        const key = JSON.stringify(call);
        if (call.id !== '' && seen.get(index) === key) continue;
        seen.set(index, key);
        content.calls.push(call);
        layout.push('call');
      } else if (fields.type === 'text') {
        const text = stringOf(fields.text);
        content.text += text;
        layout.push(text.length + (typeof layout.at(-1) === 'number' ? (layout.pop() as number) : 0));
      } else if (fields.type === 'thinking') {
        content.reasoning += stringOf(fields.thinking);
        layout.push({ ...fields, thinking: stringOf(fields.thinking), signature: stringOf(fields.signature) });
      } else {
        layout.push(json ? { ...fields, input: tryParse(json) ?? fields.input } : fields);
      }
    }
    return { ...content, layout: layout.some(isRecord) ? layout : undefined };
  }

  #open(block: Fields, index: unknown): Draft {
    const { type } = block;
    const draft: Draft = { fields: { ...block }, index, json: '', isStopped: false };
    if (type === 'tool_use') enforce(this.#options.limits, 'maxCallsPerReply', ++this.#callCount);
    this.#drafts.push(draft);
    this.#byIndex.set(index, draft);
    this.#lastOfType.set(type, draft);
    if (type === 'text' || type === 'thinking') this.#report(type, stringOf(block[type]));
    return draft;
  }

  #write(index: unknown, type: 'text' | 'thinking', piece: string): boolean {
    if (piece === '') return false;
    const known = [this.#byIndex.get(index), this.#drafts.at(-1)].find((draft) => draft?.fields.type === type);
    // It gets no index, which may be that of a call whose arguments are still to come.
    const { fields } = known ?? Object.assign(this.#open({ type }, Symbol('unannounced')), { isStopped: true });
    fields[type] = stringOf(fields[type]) + piece;
    this.#report(type, piece);
    return true;
  }

  #sign(index: unknown, piece: string): boolean {
    const draft = this.#byIndex.get(index);
    const fields = (draft?.fields.type === 'thinking' ? draft : this.#lastOfType.get('thinking'))?.fields;
    if (!fields || piece === '' || piece === fields.signature) return false;
    fields.signature = stringOf(fields.signature) + piece;
    return true;
  }

  #addInput(index: unknown, piece: string): boolean {
    if (piece === '') return false;
    const indexed = this.#byIndex.get(index);
    const last = this.#lastOfType.get('tool_use');
    // Tools that the server runs itself have types such as `server_tool_use`.
    const draft = stringOf(indexed?.fields.type).endsWith('tool_use') ? indexed : last?.isStopped ? undefined : last;
    if (!draft) throw brokenReply('the stream has arguments for a call that it never began');
    // Some servers open a call with `{}`, and stream the real arguments after it.
    draft.json = draft.json === '{}' && piece.trim() !== '' ? piece : draft.json + piece;
    draft.scanner ??= new JsonScanner();
    enforceArguments(this.#options.limits, draft.json.length, draft.scanner.scan(piece).maxDepth);
    return true;
  }

  #report(type: 'text' | 'thinking', text: string): void {
    if (text !== '') this.#options.onDelta({ type: type === 'text' ? 'text' : 'reasoning', text });
  }
}

function isSameCall(a: Fields, b: Fields): boolean {
  return b.type === 'tool_use' && Boolean(b.id) && a.id === b.id && a.name === b.name;
}

function hasInput({ input }: Fields): boolean {
  return isRecord(input) ? Object.keys(input).length > 0 : input != null && input !== '';
}
