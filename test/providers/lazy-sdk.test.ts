import { agent } from 'loopchart';
import { expect, it, vi } from 'vitest';
import { serve } from './server.js';

const load = vi.hoisted(() => vi.fn());
vi.mock('openai', (original) => {
  load();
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
