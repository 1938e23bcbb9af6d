import { describe, expect, it } from 'vitest';
import { messagesBody } from '../../src/providers/anthropic/request.js';
import { chatBody } from '../../src/providers/chat/request.js';
import { responsesBody } from '../../src/providers/responses/request.js';
import { historyFault } from '../../src/testing/index.js';
import { readHistory } from '../../src/transcript/history.js';

const user = (content) => ({ role: 'user', content });
const said = (content, more = {}) => ({ role: 'assistant', content, ...more });
const call = (id, name = 'look', args = '{}') => ({ id, type: 'function', function: { name, arguments: args } });
const exchange = (entry, content: unknown = 'seven') => [
  said(null, { tool_calls: [entry] }),
  { role: 'tool', tool_call_id: entry.id, content },
];
const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image_url', image_url: { url: 'https://files.invalid/a.png', detail: 'low' } };

const requestOf = (history, model = 'm') => ({
  model,
  messages: readHistory(history, 'history'),
  tools: [],
  failedCallIds: [],
  stream: false,
});
/** Only the body is written: nothing is sent to the host. */
const chat = (history, model = 'm', host = 'scripted.invalid') =>
  JSON.parse(chatBody(requestOf(history, model), {}, `https://${host}/v1`)).messages;
const callsIn = (messages) => messages.flatMap((message) => message.tool_calls ?? []);

const LONG_ID = `call_${'x'.repeat(70)}`;
const MIXED = [
  { role: 'developer', content: 'Be brief.' },
  { role: 'system', content: 'Be kind.' },
  said('Hello.', { reasoning_content: 'Hm.' }),
  { ...user('Look.'), name: 'ann' },
  ...exchange({ ...call(`${LONG_ID}1`), extra_content: { google: { thought_signature: 'real' } } }),
  user('The run was cancelled; go on.'),
  user('Please.'),
  said(''),
  ...exchange(call('functions.look:0', 'browser.look')),
  ...exchange(call('Ab3dE6gH9')),
  { role: 'system', content: 'Finish.' },
];

describe('Chat Completions', () => {
  it('sends an unknown server the history as it is, but for an empty reply', () => {
    expect(chat(MIXED)).toEqual(MIXED.with(8, said('(no reply)')));
  });

  it.each([
    ['mistral-large-latest', undefined, /^[a-zA-Z0-9]{9}$/],
    ['mistralai/Devstral-Small', undefined, /^[a-zA-Z0-9]{9}$/],
    ['my-tuning', 'api.mistral.ai', /^[a-zA-Z0-9]{9}$/],
    ['openai/gpt-5', undefined, /^.{1,40}$/],
    ['my-deployment', 'mine.openai.azure.com', /^.{1,40}$/],
    ['anthropic/claude-sonnet-5', undefined, /^[\w-]{1,64}$/],
  ])('gives %s ids and names that it takes', (model, host, legal) => {
    const messages = chat(MIXED, model, host);
    const ids = callsIn(messages).map(({ id }) => id);
    expect(ids).toEqual([expect.stringMatching(legal), expect.stringMatching(legal), 'Ab3dE6gH9']);
    expect(new Set(ids).size).toBe(3);
    expect(messages.flatMap((message) => message.tool_call_id ?? [])).toEqual(ids);
    expect(callsIn(messages)[1].function.name).toBe('browser_look');
    expect(historyFault(messages)).toBeUndefined();
  });

  it.each(['ministral-8b', 'gemma-3-12b'])('has the roles take turns for %s', (model) => {
    const messages = chat(MIXED, model);
    expect(messages.map(({ role }) => role[0]).join('')).toBe('suauatauauauatatau');
    expect(messages[0].content).toBe('Be brief.\n\nBe kind.');
    expect(messages.at(-1)).toEqual(user('Finish.'));
  });

  it.each([
    ['mistral-large-latest', undefined],
    ['kimi-k2', 'api.groq.com'],
    ['gpt-oss-120b', 'api.cerebras.ai'],
  ])("keeps another server's fields from %s", (model, host) => {
    expect(JSON.stringify(chat(MIXED, model, host))).not.toMatch(/reasoning_content|extra_content/);
  });

  it('gives DeepSeek reasoning with each reply, and no developer', () => {
    const messages = chat(MIXED, 'deepseek-v4-pro', 'api.deepseek.com');
    const replies = messages.filter(({ role }) => role === 'assistant');
    expect(replies.map((reply) => reply.reasoning_content)).toEqual(['Hm.', ' ', ' ', ' ', ' ']);
    expect(messages[0].role).toBe('system');
  });

  it("marks another model's calls for Gemini, and keeps a real signature", () => {
    const signatures = callsIn(chat(MIXED, 'gemini-3-pro', 'generativelanguage.googleapis.com')).map(
      (entry) => entry.extra_content.google.thought_signature,
    );
    expect(signatures).toEqual(['real', 'skip_thought_signature_validator', 'skip_thought_signature_validator']);
  });

  it.each(['m', 'mistral-small', 'gemma-3', 'gpt-5', 'claude-opus-5'])('extends each request for %s', (model) => {
    const { messages, ...request } = requestOf(MIXED, model);
    const bodies = messages.map((_, at) => chatBody({ ...request, messages: messages.slice(0, at + 1) })).slice(2);
    for (const [at, body] of bodies.slice(1).entries()) expect(body).toContain(bodies[at].slice(0, -2));
  });

  it('sends only arguments that parse', () => {
    expect(chat(exchange(call('a', 'look', '{"cut')))[0].tool_calls[0].function.arguments).toBe('{}');
  });
});

describe('a result that holds an image', () => {
  const history = [user('Look.'), ...exchange(call('a'), [text('seven'), image])];
  const responses = (messages) => responsesBody(requestOf(messages)).input.at(-1).output;
  const anthropic = (messages) => messagesBody(requestOf(messages)).messages.at(-1).content[0].content;

  it('keeps it in every style', () => {
    expect(chat(history).at(-1)).toEqual(history.at(-1));
    expect(responses(history)[1]).toEqual({ type: 'input_image', image_url: image.image_url.url, detail: 'low' });
    expect(anthropic(history)[1]).toEqual({ type: 'image', source: { type: 'url', url: image.image_url.url } });
  });

  it('says so where a server takes none', () => {
    expect(chat(history, 'gpt-5', 'api.openai.com').at(-1).content[1]).toEqual(text('(image_url left out)'));
  });

  it('sends only the new text once a hook has rewritten it', () => {
    const read = readHistory(history, 'history');
    const redacted = read.with(-1, { ...read.at(-1), content: 'hidden' });
    expect([chat(redacted).at(-1).content, responses(redacted), anthropic(redacted)]).toEqual(Array(3).fill('hidden'));
  });
});

describe('Responses', () => {
  it('gives repeated ids names of their own, and tools legal ones', () => {
    const { input } = responsesBody(requestOf([...exchange(call('0', 'a.b')), ...exchange(call('0'))]));
    expect(input.map((item) => item.call_id)).toEqual(['0', '0', 'call_shortened_2_0', 'call_shortened_2_0']);
    expect(input[0].name).toBe('a_b');
  });

  it('passes on parts of its own, and a file by its id', () => {
    const own = { type: 'input_image', file_id: 'f1' };
    const { input } = responsesBody(requestOf([user([own, { type: 'file', file: { file_id: 'f2' } }])]));
    expect(input[0].content).toEqual([own, { type: 'input_file', file_id: 'f2' }]);
  });
});
