import assert from 'node:assert/strict';
import { agent, type Provider } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([reply.text('Hello.'), reply.text('A chart.'), reply.text('It has no title.')]);
const { baseUrl, apiKey, fetch } = options;
const png = Buffer.from('The bytes of an image');

// #region style
const greeted = await agent('greeter').run('Say hello.', {
  style: 'anthropic',
  model: 'claude-sonnet-4-5',
  // These three lead to a scripted model. Leave them out to reach Anthropic with ANTHROPIC_API_KEY.
  baseUrl,
  apiKey,
  fetch,
});
// #endregion

// #region parts
const viewer = agent('viewer');
const first = await viewer.loop({ ...options, style: 'anthropic' }).run([
  { type: 'text', text: 'What is this?' },
  { type: 'image', mimeType: 'image/png', data: png.toString('base64') },
]);
const history = first.result.messages;
const second = await viewer.loop({ ...options, style: 'responses' }).run('What is its title?', { history });
// #endregion

// #region provider
const echo: Provider = {
  name: 'echo',
  accepts: () => false,
  complete({ messages }, { onDelta }) {
    const said = messages.at(-1)?.content;
    const content = typeof said === 'string' ? said : 'I echo plain text only.';
    for (const text of content.split(/(?= )/)) onDelta({ type: 'text', text });
    return { message: { role: 'assistant', content } };
  },
};
const echoed = await agent('parrot').loop({ provider: echo, model: 'echo-1' }).run('Pieces of eight');
// #endregion

assert.equal(greeted.text, 'Hello.');
assert.equal(second.text, 'It has no title.');
assert.equal(echoed.text, 'Pieces of eight');
