import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, createToolkit, memoryStore } from 'loopchart';
import { workspaceTools } from 'loopchart/node';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { callEach, play, setUp, tool, toolOutputs } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';

const bytes = Buffer.from('\x89PNG\r\n\x1a\n and then some pixels', 'latin1');
const data = bytes.toString('base64');
const url = `data:image/png;base64,${data}`;
const shot = tool('shot', () => ({ output: 'The page.', parts: [{ type: 'image', mimeType: 'image/png', data }] }));
const tools = [shot, tool('note', () => 'noted')];
const script = [callEach('shot', 'note'), reply.text('ok')];

it('carries an image after the results in Chat Completions', async () => {
  const { sent } = await play(script, { tools });
  expect(sent(1).messages.slice(2)).toEqual([
    { role: 'tool', tool_call_id: expect.any(String), content: 'The page.' },
    { role: 'tool', tool_call_id: expect.any(String), content: 'noted' },
    {
      role: 'user',
      content: [
        { type: 'text', text: expect.any(String) },
        { type: 'image_url', image_url: { url } },
      ],
    },
  ]);
});

it.each([
  ['responses', ({ input }) => input.at(-2).output, { type: 'input_image', image_url: url }],
  ['anthropic', ({ messages }) => messages.at(-1).content[0].content, { type: 'image', source: { data } }],
])('carries it in the result in the style %s, from a history too', async (style, resultIn, part) => {
  const { sent, outcome } = await play(script, { tools, options: { style } });
  expect(resultIn(sent(1))).toMatchObject([{ text: 'The page.' }, part]);
  const next = await setUp([reply.text('ok')]);
  await next.loop.run('And now?', { history: JSON.parse(JSON.stringify(outcome.result.messages)) });
  expect(JSON.stringify(next.sent(0))).toContain(url);
});

it("carries a failed call's image after the results in the style anthropic, whose errors hold only text", async () => {
  const failing = tool('shot', async (args, ctx) => ({ ...((await shot.run(args, ctx)) as object), isError: true }));
  const { sent } = await play(script, { tools: [failing, tools[1]], options: { style: 'anthropic' } });
  expect(sent(1).messages.at(-1).content).toMatchObject([
    { type: 'tool_result', is_error: true, content: [{ type: 'text', text: 'The page.' }] },
    { type: 'tool_result', content: 'noted' },
    { type: 'text', text: expect.stringContaining('not from the user') },
    { type: 'image', source: { data } },
  ]);
});

it('stores it once, and keeps it across a pause', async () => {
  const store = memoryStore();
  const config = { tools: [shot, tool('note', () => 'noted', { needsApproval: true })], options: { store } };
  const { loop, outcome, sent } = await play(script, config);
  await loop.resume(outcome.runId, { answers: [{ id: outcome.requests[0].id, ok: true }] });
  expect([
    JSON.stringify(sent(1)).split(data).length,
    (await store.load(outcome.runId)).join().split(data).length,
  ]).toEqual([2, 2]);
});

it.each([
  [
    'that the style cannot carry',
    [{ type: 'audio', mimeType: 'audio/wav', data }],
    /audio\/wav, which cannot be shown/,
  ],
  [
    'that is malformed',
    [{ type: 'image', mimeType: 'image/png', data: url }],
    /left out: parts\[0\].data must be base64/,
  ],
  ["that is the tool's own data", [{ sku: 7 }], /"parts":\[\{"sku":7\}\]/],
])('tells the model of a part %s', async (_, parts, said) => {
  const { sent } = await play([callEach('t'), reply.text('ok')], {
    tools: [tool('t', () => ({ output: 'x', parts }))],
    options: { style: 'anthropic' },
  });
  expect(sent(1).messages.at(-1).content[0].content).toMatch(said);
});

it('drops it when afterTool hides the result', async () => {
  const { outcome } = await play(script, { tools, spec: { hooks: { afterTool: () => ({ result: 'hidden' }) } } });
  expect([toolOutputs(outcome.result.messages)[0], JSON.stringify(outcome).includes(data)]).toEqual(['hidden', false]);
});

it('gives a provider of your own only the message shapes that it knows', async () => {
  const requests = [];
  const call = { id: 'c', type: 'function', function: { name: 'shot', arguments: '{}' } };
  const complete = ({ messages }) => ({
    message:
      requests.push(messages) === 1
        ? { role: 'assistant', content: null, tool_calls: [call] }
        : { role: 'assistant', content: 'ok' },
  });
  await agent('a', { uses: { tools } }).run('go', { model: 'm', provider: { name: 'own', complete } });
  expect(requests[1].slice(2).map((message) => [message.role, 'parts' in message])).toEqual([
    ['tool', false],
    ['user', false],
  ]);
});

it('reads an image by its content, and not by its name alone', async () => {
  const root = tempFolder();
  const files = { 'a.jpg': bytes, 'b.png': 'only words', 'c.png': Buffer.concat([bytes, Buffer.alloc(4e6)]) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
  const toolkit = await createToolkit({ extraTools: workspaceTools({ root }) });
  expect(await Promise.all(Object.keys(files).map((path) => toolkit.execute('read', { path })))).toMatchObject([
    { isError: false, parts: [{ type: 'image', mimeType: 'image/png', data }] },
    { output: '1\tonly words' },
    { isError: true, output: expect.stringMatching(/smaller copy/) },
  ]);
});
