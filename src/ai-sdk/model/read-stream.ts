import type {
  LanguageModelV4Content,
  LanguageModelV4GenerateResult,
  LanguageModelV4Reasoning,
  LanguageModelV4StreamPart,
  LanguageModelV4StreamResult,
  LanguageModelV4Text,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider';
import { abortable } from '../../internal/abortable.js';
import type { IdleWatch } from '../../providers/idle-watch.js';
import { enforce, type Limits } from '../../providers/limits.js';
import { brokenReply } from '../../providers/server-error.js';
import type { Delta } from '../../transcript/reply.js';

type Block = LanguageModelV4Text | LanguageModelV4Reasoning;

/** Adds a stream up to what the same model call gives when it does not stream. */
export async function readStream(
  { stream }: LanguageModelV4StreamResult,
  { watch, limits, onDelta }: { watch: IdleWatch; limits: Limits; onDelta: (delta: Delta) => void },
): Promise<LanguageModelV4GenerateResult> {
  const content: LanguageModelV4Content[] = [];
  const warnings: LanguageModelV4GenerateResult['warnings'] = [];
  const open = new Map<string, Block>();
  const argumentChars = new Map<string, number>();
  let begunCalls = 0;
  let calls = 0;

  function addToBlock(part: Extract<LanguageModelV4StreamPart, { type: `${Block['type']}-${string}`; id: string }>) {
    const type = part.type.startsWith('text') ? 'text' : 'reasoning';
    const key = `${type} ${part.id}`;
    const known = part.type.endsWith('start') ? undefined : open.get(key);
    const block: Block = known ?? { type, text: '' };
    if (!known) content.push(block);
    open.set(key, block);
    if (part.providerMetadata) block.providerMetadata = merged(block.providerMetadata, part.providerMetadata);
    if (!('delta' in part) || part.delta === '') return;
    block.text += part.delta;
    onDelta({ type, text: part.delta });
  }

  const reader = stream.getReader();
  async function readAll(): Promise<LanguageModelV4GenerateResult> {
    for (;;) {
      const { value: part } = await reader.read();
      if (!part) throw endedEarly();
      watch.note(part.type !== 'ping' && part.type !== 'raw' && !('delta' in part && part.delta === ''));
      switch (part.type) {
        case 'stream-start':
          warnings.push(...part.warnings);
          break;
        case 'text-start':
        case 'text-delta':
        case 'text-end':
        case 'reasoning-start':
        case 'reasoning-delta':
        case 'reasoning-end':
          addToBlock(part);
          break;
        case 'tool-input-start':
          begunCalls += 1;
          break;
        case 'tool-input-delta': {
          const chars = (argumentChars.get(part.id) ?? 0) + part.delta.length;
          enforce(limits, 'maxArgumentChars', chars);
          enforce(limits, 'maxCallsPerReply', argumentChars.set(part.id, chars).size);
          break;
        }
        case 'tool-call':
          enforce(limits, 'maxCallsPerReply', (calls += 1));
          content.push(part);
          break;
        case 'custom':
        case 'file':
          content.push(part);
          break;
        case 'error':
          throw part.error;
        case 'finish':
          // Providers also send a finish when the connection merely closes.
          if (part.finishReason.unified === 'other' && part.finishReason.raw == null) throw endedEarly();
          if (begunCalls > calls && ['stop', 'tool-calls'].includes(part.finishReason.unified)) throw endedEarly();
          return { content, warnings, finishReason: part.finishReason, usage: part.usage };
        default:
      }
    }
  }
  return abortable(readAll(), watch.signal).finally(() => void reader.cancel().catch(() => {}));
}

const endedEarly = (): Error => brokenReply('the stream ended before the reply did');

/** A block's id and its signature may come in different parts. */
function merged(before: SharedV4ProviderMetadata = {}, more: SharedV4ProviderMetadata): SharedV4ProviderMetadata {
  const entries = Object.entries(more).map(([provider, fields]) => [provider, { ...before[provider], ...fields }]);
  return { ...before, ...Object.fromEntries(entries) };
}
