import { UNSUPPORTED_ATTACHMENT } from '../guards/fallbacks.js';
import type { CallModelInput } from '../machines/actor-types.js';
import { ModelError } from '../providers/model-error.js';
import type { Provider } from '../providers/provider.js';
import { attachmentOf } from '../transcript/prompt.js';
import type { Services } from './services.js';

/** The provider that a model call goes to. A prompt was checked against the run's own provider alone. */
export function providerFor({ fallback, model, messages }: CallModelInput, services: Services): Provider {
  if (fallback === undefined) return services.provider;
  const provider = services.fallbacks?.[fallback];
  if (!provider) throw new ModelError(`the fallback "${model}" is no longer among options.fallbacks`);
  const refused = messages
    .flatMap(({ content }) => (Array.isArray(content) ? content.map(attachmentOf) : []))
    .find((attachment) => attachment && provider.accepts?.(attachment) === false);
  if (!refused) return provider;
  const message = `the fallback "${model}" cannot carry the conversation's ${refused.mimeType ?? refused.type}`;
  throw new ModelError(message, { code: UNSUPPORTED_ATTACHMENT });
}
