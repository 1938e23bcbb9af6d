import { call, DONE, fail, say, wants } from '../script.js';

const stream = { stream: true };
const cutOff = { ...call(['pay', '{"to":"A']), finishReason: 'length' };
const thinking = { type: 'reasoning', text: 'Hmm.' };
const usage = { promptTokens: 5, completionTokens: 0, totalTokens: 5 };
const broken = () => {
  throw new Error('It broke.');
};
const gate = (verify, maxAttempts = 3) => ({ completion: { verify, maxAttempts } });

export const MODEL = {
  'a plain reply': { script: [DONE] },
  'a plain reply through agent.run': { host: 'agent', script: [call('pay'), DONE] },
  'a history and a prompt in parts': {
    history: [
      { role: 'user', content: 'Hello.' },
      { role: 'assistant', content: 'Hello to you.' },
    ],
    prompt: [{ type: 'text', text: 'Go on.' }],
    script: [DONE, call('pay'), DONE],
  },
  'reasoning and native data': {
    script: [{ ...call('look'), content: 'Looking.', reasoning: 'Hmm.', native: { signature: 'abc' } }, DONE],
  },
  'retries that succeed': {
    script: [
      [fail(500), fail(429), call('pay')],
      [fail(503), DONE],
    ],
  },
  'retries that run out': { script: [call('pay'), fail(500)] },
  'a retry after the delay that the server asks for': { script: [[fail(429, { retryAfterMs: 3000, usage }), DONE]] },
  'a fault that no retry helps': { script: [fail(401, { code: 'bad_key' })] },
  'a provider that throws a plain error': { script: [{ error: () => new Error('It broke.') }] },
  'no retries': { options: { retries: 0 }, script: [fail(500)] },
  'a streamed run': {
    options: stream,
    script: [
      { ...call('pay'), content: 'Paying.', deltas: [thinking, 'Pay', 'ing.'] },
      say('All done.', { deltas: ['All ', 'done.'] }),
    ],
  },
  'a stream that breaks and is retried': {
    options: stream,
    script: [[{ ...fail(500), deltas: ['Al'] }, say('All done.', { deltas: ['All done.'] })]],
  },
  'a stream that differs from its reply': { options: stream, script: [say('All done.', { deltas: ['Other.'] })] },
  'a stream with no deltas': { options: stream, script: [DONE] },
  'a final reply that is cut off': { script: [say('All do', { finishReason: 'length' })] },
  'calls that are cut off once': { script: [cutOff, call('pay'), DONE] },
  'calls that are always cut off': { script: [cutOff] },
  'a filtered reply': { script: [say('I will', { finishReason: 'contentFilter', detail: 'policy' })] },
  'a filtered reply with calls': { script: [{ ...call('pay'), finishReason: 'contentFilter' }] },

  'a verdict that passes': { spec: gate(wants('All done.')), script: [call('look'), DONE] },
  'a verdict that passes at the third attempt': {
    spec: gate(wants('All done.')),
    script: [say('First.'), call('pay'), say('Second.'), DONE],
  },
  'attempts that run out': { spec: gate(wants('Never.'), 2), script: [DONE] },
  'a verifier that throws': { spec: gate(broken), script: [DONE] },
  'a verifier that gives no verdict': { spec: gate(() => true), script: [DONE] },
  'turns that are counted for each attempt': {
    spec: { ...gate(wants('All done.')), budget: { maxTurns: 2 } },
    script: [call('look'), say('First.'), call('look'), DONE],
  },
  'a budget that ends a second attempt': {
    spec: { ...gate(wants('Never.')), budget: { maxTokens: 20 } },
    script: [say('First.'), call('pay'), DONE],
  },
  'a model fault in a second attempt': { spec: gate(wants('Never.')), script: [say('First.'), fail(400)] },

  'hooks that change a model call': {
    options: {
      hooks: {
        beforeLLM: ({ messages, tools }) => ({
          messages: [...messages, { role: 'user', content: 'Be brief.' }],
          tools: tools.slice(0, 1),
        }),
        afterLLM() {},
      },
    },
    script: [call('pay'), DONE],
  },
  'beforeLLM throws': { options: { hooks: { beforeLLM: broken } }, script: [DONE] },
  'afterLLM throws on a reply with calls': { options: { hooks: { afterLLM: broken } }, script: [call('pay')] },
};
