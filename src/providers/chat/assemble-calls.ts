import { type Fields, fieldsOf, tryParse } from '../../internal/json.js';
import type { MessageToolCall } from '../../transcript/message.js';
import { enforce, enforceArguments } from '../limits.js';
import type { ReaderOptions } from '../protocol.js';
import { CallDraft } from './call-draft.js';
import { type Fragment, readFragment } from './fragment.js';

/**
 * Puts tool calls together from their fragments. Neither `index` nor `id` can be trusted to tell one call from the
 * next, so they only point at a draft, and the draft says whether the fragment is more of it.
 */
export class CallAssembler {
  readonly #options: ReaderOptions;
  readonly #toolNames: string[];
  readonly #drafts: CallDraft[] = [];
  #latest: CallDraft | undefined;

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#toolNames = options.request.tools.map((tool) => tool.function.name);
  }

  get isEmpty(): boolean {
    return this.#drafts.length === 0;
  }

  /** Whether a call may have had more arguments to come. */
  get mayBeUnfinished(): boolean {
    return this.#drafts.some(({ name, args }) =>
      args.isPlaceholder || args.text.trim() === '' ? this.#takesArguments(name) : tryParse(args.text) === undefined,
    );
  }

  /** Takes a call of a whole message, which continues no other. */
  addWhole(entry: Fields): void {
    this.#extend(this.#open(this.#drafts.length), readFragment(entry, this.#options.limits));
  }

  /** Takes a fragment of a stream, and says whether it added anything. */
  addFragment(entry: Fields): boolean {
    const fragment = readFragment(entry, this.#options.limits);
    const draft = this.#pointedAtBy(fragment);
    if (draft?.isContinuedBy(fragment)) return this.#extend(draft, fragment);
    // A new id with nothing else is no call.
    if (fragment.name === '' && fragment.text === '' && (draft || fragment.id === '')) return false;
    const heading = draft?.wasNamedAgain && { id: fragment.id || draft.id, name: fragment.name || draft.name };
    return this.#extend(this.#open(fragment.index), { ...fragment, ...heading });
  }

  /** The calls, and each one's signature fields by position if any has some. */
  finish(): { calls: MessageToolCall[]; signatures: Fields[] | undefined } {
    const kept = withoutRepeats(this.#drafts.filter((draft) => draft.size > 0));
    const signatures = kept.map((draft) => draft.signatures);
    return {
      calls: kept.map(({ id, name, args }) => ({ id, type: 'function', function: { name, arguments: args.text } })),
      signatures: signatures.some((fields) => Object.keys(fields).length > 0) ? signatures : undefined,
    };
  }

  #pointedAtBy({ index, id, name }: Fragment): CallDraft | undefined {
    const latest = this.#latest;
    const hasIndex = (draft: CallDraft): boolean => index === undefined || draft.index === index;
    const byId = id === '' ? undefined : this.#drafts.findLast((draft) => draft.id === id && hasIndex(draft));
    if (byId) return byId;
    if (!latest || hasIndex(latest)) return latest;
    // Some servers count the index up with each fragment, or give it only from the second on.
    const goesOn = name === '' && (id === '' || id === latest.id) && !latest.args.isClosed;
    return this.#drafts.findLast(hasIndex) ?? (goesOn ? latest : undefined);
  }

  #open(index: number | undefined): CallDraft {
    enforce(this.#options.limits, 'maxCallsPerReply', this.#drafts.length + 1);
    const draft = new CallDraft(index, this.#toolNames);
    this.#drafts.push(draft);
    return draft;
  }

  #extend(draft: CallDraft, fragment: Fragment): boolean {
    const sizeBefore = draft.size;
    draft.take(fragment);
    enforceArguments(this.#options.limits, draft.args.text.length, draft.args.depth);
    this.#latest = draft;
    return draft.size !== sizeBefore;
  }

  #takesArguments(name: string): boolean {
    const tool = this.#options.request.tools.find((declared) => declared.function.name === name);
    return Object.keys(fieldsOf(tool?.function.parameters?.properties)).length > 0;
  }
}

/** Some servers send a call once more at its end. To run both would repeat its effect. */
function withoutRepeats(drafts: CallDraft[]): CallDraft[] {
  const originals = new Map<unknown, CallDraft>();
  for (const draft of drafts) {
    const key = draft.fingerprint() ?? draft;
    const original = originals.get(key);
    if (original) Object.assign(original.signatures, draft.signatures);
    else originals.set(key, draft);
  }
  return [...originals.values()];
}
