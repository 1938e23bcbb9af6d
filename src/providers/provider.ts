import type { Message, ToolChoice, ToolDeclaration } from '../transcript/message.js';
import type { Attachment } from '../transcript/prompt.js';
import type { Delta, ModelReply } from '../transcript/reply.js';
import type { Limits } from './limits.js';

/** One request to a model. */
export interface ModelRequest {
  model: string;
  /** An assistant message has `native` only if this provider and model made it. */
  messages: readonly Message[];
  tools: readonly ToolDeclaration[];
  /** The calls of this run whose result is an error, for protocols that mark those. */
  failedCallIds: readonly string[];
  stream: boolean;
  /** Set only if `beforeLLM` asks for it. */
  toolChoice?: ToolChoice;
}

/** What a provider gets beside the request. */
export interface ProviderContext {
  /** Fires when the run stops. */
  signal: AbortSignal;
  /** Reports text or reasoning as it arrives. The reply must still hold all of the text. */
  onDelta(this: void, delta: Delta): void;
  /** The loop's limits, with which to end an endless stream early. The whole reply is held to them in any case. */
  limits?: Limits;
}

/**
 * Translates between the loop's one message shape and a model. It never retries: it throws a `ModelError`,
 * and the chart decides.
 *
 * @example
 * const echo: Provider = {
 *   name: 'echo',
 *   complete: async () => ({ message: { role: 'assistant', content: 'Hello.' } }),
 * };
 */
export interface Provider {
  /** Tells this provider's `native` data from any other's. */
  name: string;
  /** The model to ask for when neither the options nor the spec name one. */
  model?: string;
  complete(request: ModelRequest, ctx: ProviderContext): Promise<ModelReply> | ModelReply;
  /** Whether a request can carry such an attachment. Without this method, it can carry all. */
  accepts?(attachment: Attachment): boolean;
  /** Whether it reads a tool message's `parts`. Otherwise they come in a user message, after the reply's results. */
  readsToolParts?: boolean;
}

/** A provider that may hand a request to another, which has a name, and so `native` data, of its own. */
export interface RoutingProvider extends Provider {
  route?(
    request: Pick<ModelRequest, 'model' | 'messages'>,
    ask: (provider: Provider) => Promise<ModelReply>,
  ): Promise<ModelReply>;
}
