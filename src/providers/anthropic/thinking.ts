import { digest } from '../../internal/digest.js';
import type { Fields } from '../../internal/json.js';
import { memoized } from '../../internal/memoized.js';
import { type AssistantMessage, argumentsOf, type Message } from '../../transcript/message.js';
import { assistantBlocks, type Block, isThinking } from './history.js';
import { bindsThinking } from './models.js';
import { type Binding, nativeOf } from './native.js';

/** All that a request shows the model. */
export interface Conversation {
  model: string;
  system: Block[];
  tools: Block[];
  messages: readonly Message[];
  failed: ReadonlySet<string>;
}

interface Review {
  /** The thinking blocks that the server would refuse. */
  stale: Set<Block>;
  /** Where the next reply will stand. */
  next: Omit<Binding, 'reply'>;
}

/** The thinking blocks that a request must leave out, because something before them has changed since they were made. */
export function staleThinking(conversation: Conversation): ReadonlySet<Block> {
  const hasThinking = conversation.messages.some((message) => nativeOf(message).layout.some(isThinking));
  return hasThinking ? review(conversation).stale : new Set();
}

/** What to keep with a reply that has thinking, for later requests to tell whether it still holds. */
export function bindingOf(reply: AssistantMessage, conversation: Conversation): Binding {
  return { ...review(conversation).next, reply: wordsOf(reply) };
}

/** Blocks form a chain, which may lose its start but nothing from its middle. */
function review({ model, system, tools, messages, failed }: Conversation): Review {
  const binds = bindsThinking(model);
  const stale = new Set<Block>();
  let prefix = digest(JSON.stringify([system, tools]));
  let after: string | undefined;
  for (const message of messages) {
    const { said, thoughts } = summaryOf(message);
    const { binding } = nativeOf(message);
    // Thinking with no record of its prefix is worth the risk only on a model that may not check.
    const holds = binding ? binding.prefix === prefix && (after === undefined || binding.after === after) : !binds;
    for (const { block, seal, isMoved } of thoughts) {
      if (binds === false || seal === undefined || (holds && !isMoved)) after = seal ?? after;
      else stale.add(block);
    }
    prefix = digest(`${prefix} ${said} ${message.role === 'tool' && failed.has(message.tool_call_id)}`);
  }
  return { stale, next: { prefix, after } };
}

interface Summary {
  /** A digest of the message without its thinking. */
  said: string;
  /** `seal` is a digest of the signature, and `isMoved` says that the reply was rewritten ahead of the block. */
  thoughts: { block: Block; seal: string | undefined; isMoved: boolean }[];
}

/** Messages never change, so each is read once however many requests repeat it. */
const summaryOf = memoized(summarize);

function summarize(message: Message): Summary {
  if (message.role !== 'assistant') return { said: digest(JSON.stringify(message)), thoughts: [] };
  const blocks = assistantBlocks(message);
  const { binding } = nativeOf(message);
  const isRewritten = binding !== undefined && binding.reply !== wordsOf(message);
  const opening = blocks.findIndex((block) => !isThinking(block));
  return {
    said: digest(JSON.stringify(blocks.filter((block) => !isThinking(block)))),
    thoughts: blocks.flatMap((block, at) =>
      isThinking(block) ? { block, seal: sealOf(block as Fields), isMoved: isRewritten && at > opening } : [],
    ),
  };
}

function sealOf({ signature, data }: Fields): string | undefined {
  const seal = signature ?? data;
  return typeof seal === 'string' && seal !== '' ? digest(seal) : undefined;
}

function wordsOf({ content, tool_calls = [] }: AssistantMessage): string {
  return digest(JSON.stringify([content ?? '', tool_calls.map((call) => [call.function.name, argumentsOf(call)])]));
}
