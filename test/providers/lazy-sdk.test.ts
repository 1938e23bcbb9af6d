import { agent } from 'loopchart';
import { expect, it, vi } from 'vitest';
import { serve } from './server.js';

const load = vi.hoisted(() => vi.fn());
vi.mock('openai', (original) => {
  load();
  return original();
});

const loadStyle = vi.hoisted(() => vi.fn());
vi.mock('../../src/providers/anthropic/reader.js', (original) => {
  loadStyle('anthropic');
  return original();
});
vi.mock('../../src/providers/responses/reader.js', (original) => {
  loadStyle('responses');
  return original();
});

it('loads the SDK at the first request that needs it', async () => {
  const options = { model: 'm', baseUrl: (await serve()).origin };
  const withSdk = agent('a').loop(options);
  expect(
    (
      await agent('a')
        .loop({ ...options, transport: 'fetch' })
        .run('go')
    ).text,
  ).toBe('ok');
  expect(load).not.toHaveBeenCalled();
  expect((await withSdk.run('go')).text).toBe('ok');
  expect(load).toHaveBeenCalledOnce();
});

it.each([
  ['anthropic', { type: 'message', content: [{ type: 'text', text: 'ok' }], stop_reason: 'end_turn' }],
  ['responses', { status: 'completed', output: [{ type: 'message', content: [{ type: 'output_text', text: 'ok' }] }] }],
])('loads the style %s at its first request', async (style, reply) => {
  const { origin } = await serve((response) => response.end(JSON.stringify(reply)));
  const loop = agent('a').loop({ model: 'm', baseUrl: origin, transport: 'fetch', style });
  expect(loadStyle).not.toHaveBeenCalledWith(style);
  expect((await loop.run('go')).text).toBe('ok');
  expect(loadStyle).toHaveBeenCalledWith(style);
});
