import { setTimeout as sleep } from 'node:timers/promises';
import type { AssistantMessage, Message, Provider } from 'loopchart';

const STORY =
  'Your teapot left the pottery on Monday, wrapped in straw. It crossed two rivers by barge, waited a night in a ' +
  'cold depot, and rode the last mile on a bicycle. It reached your door on Friday, in two pieces.';

const say = (content: string): AssistantMessage => ({ role: 'assistant', content });

function call(content: string, name: string, args: object): AssistantMessage {
  const id = crypto.randomUUID();
  return {
    ...say(content),
    tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(args) } }],
  };
}

/** The script goes by the last message alone. Unless that names a story or a discount, it plays a refund. */
function replyTo({ role, content }: Message): AssistantMessage {
  const text = JSON.stringify(content);
  if (role === 'tool') return say(text.includes('refunded') ? 'I refunded $24.00.' : 'The refund did not go through.');
  if (/story/i.test(text)) return say(STORY);
  if (/discount/i.test(text)) return say('You can have a 90% discount on your next order.');
  return call('I am sorry about the teapot. I will ask for a full refund.', 'refund', { order: '1042', cents: 2400 });
}

/** A scripted stand-in for a model, which writes a word at a time. `pause` is awaited before each word. */
export function scriptedProvider(pause: (word: string) => unknown = () => sleep(80)): Provider {
  return {
    name: 'scripted',
    model: 'scripted',
    async complete({ messages }, { onDelta, signal }) {
      const message = replyTo(messages.at(-1) as Message);
      for (const word of message.content?.match(/\S+\s*/g) ?? []) {
        await pause(word);
        signal.throwIfAborted();
        onDelta({ type: 'text', text: word });
      }
      return { message };
    },
  };
}
