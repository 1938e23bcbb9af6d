import type { Message } from '../transcript/message.js';
import { attachmentOf } from '../transcript/prompt.js';
import type { Endpoint } from './endpoint.js';
import type { Limits } from './limits.js';
import { ModelError } from './model-error.js';
import type { Provider, RoutingProvider } from './provider.js';
import { fromChatParams } from './responses/from-chat.js';
import { httpProvider } from './transport.js';

/** How OpenAI, and the gateways before it, send a model's requests away from Chat Completions. */
const USE_RESPONSES =
  /\b(use|using|only (supported|available) (in|on|via|through)) (the )?\W?(\/?(v1)?\/responses|responses api)|not accessible via the \/chat\/completions/i;

/** The server and model of each refusal that Responses has mended. It outlives a loop, which may serve only one run. */
const switched = new Set<string>();

/** Chat Completions, until a server says that the model needs Responses. A caller who chose the style is told instead. */
export function switchingToResponses(endpoint: Endpoint, limits: Limits, isStyleGiven: boolean): RoutingProvider {
  const chat = httpProvider('openai', endpoint, limits);
  const { params, unmatched } = fromChatParams(endpoint.requestParams);
  let made: Provider | undefined;
  const responses = (): Provider =>
    (made ??= httpProvider('responses', { ...endpoint, requestParams: params }, limits));

  /** Why the request cannot move, as advice. */
  const obstacleTo = (messages: readonly Message[]): string | undefined => {
    if (isStyleGiven) return "Set style to 'responses', or leave style out";
    if (unmatched.length > 0) {
      const names = unmatched.map((name) => `requestParams.${name}`).join(', ');
      return `Set style to 'responses', and write ${names} as that API takes it`;
    }
    return messages.some(hasAudio) ? "The style 'responses' cannot carry audio, so use another model" : undefined;
  };

  return {
    ...chat,
    async route({ model, messages }, ask) {
      const key = `${endpoint.server} ${model}`;
      if (switched.has(key) && !obstacleTo(messages)) return ask(responses());
      try {
        return await ask(chat);
      } catch (refusal) {
        if (!(refusal instanceof ModelError) || refusal.retryable || !USE_RESPONSES.test(refusal.message))
          throw refusal;
        const obstacle = obstacleTo(messages);
        if (obstacle) throw advised(refusal, obstacle);
        const reply = await ask(responses()).catch((error: unknown) => {
          // A gateway may pass OpenAI's words on, and serve no such path itself.
          const isMissing = error instanceof ModelError && [404, 405, 501].includes(error.status ?? 0);
          throw isMissing ? advised(refusal, `The style 'responses' was tried too: ${error.message}`) : error;
        });
        switched.add(key);
        return reply;
      }
    },
  };
}

function hasAudio({ content }: Message): boolean {
  return Array.isArray(content) && content.some((part) => attachmentOf(part)?.type === 'audio');
}

function advised(refusal: ModelError, advice: string): ModelError {
  return new ModelError(`${refusal.message} (${advice}.)`, refusal);
}
