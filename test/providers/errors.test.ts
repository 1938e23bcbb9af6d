import { agent } from 'loopchart';
import { describe, expect, it } from 'vitest';
import { serverError } from '../../src/providers/server-error.js';
import { events } from '../wire/replies.js';

const saying = (message, more) => ({ error: { message, ...more } });
const info = (retryDelay) => ({ details: [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay }] });

describe('the delay of a retry', () => {
  it.each([
    [[saying('Over the quota.', info('12.5s'))], 12_500],
    [saying('Please retry in 7.75s.', info('7s')), 7750],
    [saying('Upstream failed', { metadata: { raw: JSON.stringify(saying('Slow down.', info('9s'))) } }), 9000],
    [saying('Slow down.', { retry_after: 3 }), 3000],
    [saying('Slow down.', { retry_after_ms: 40 }), 40],
    [saying('Please try again in 1m2.5s. See the docs.'), 62_500],
    [saying('Please try again in 250ms.'), 250],
    ['Please retry after 20 seconds.', 20_000],
    [saying('Try again in 2 minutes'), 120_000],
    [saying('Try again in 3 months'), undefined],
    [saying('Slow down.', info('soon')), undefined],
  ])('is read from %j', (body, ms) => {
    expect(serverError(body, 429).retryAfterMs).toBe(ms);
  });

  it("is the header's, where there is one", () => {
    expect(serverError(saying('Slow down.', info('9s')), 429, 100).retryAfterMs).toBe(100);
  });
});

describe('an overflow', () => {
  it.each([
    'input length and `max_tokens` exceed context limit: 99000 + 8000 > 100000',
    'prompt token count of 70000 exceeds the limit of 64000',
    'Input tokens exceed the configured limit of 272000 tokens.',
    'The decoder prompt (length 5000) is longer than the maximum model length of 4096.',
    'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.',
    'too many tokens: size limit exceeded by 900 tokens',
  ])('is heard in "%s"', (message) => {
    expect(serverError(saying(message), 400)).toMatchObject({ code: 'context_overflow', retryable: false });
  });

  it.each([
    'Too many tokens, please wait before trying again.',
    'Token limit exceeded: 6000 tokens per minute.',
    'max_tokens: 99000 > 64000, which is the maximum allowed number of output tokens',
  ])('is not heard in "%s"', (message) => {
    expect(serverError(saying(message), 400).code).toBeUndefined();
  });
});

describe('usage beside an error', () => {
  const error = { code: 400, message: 'No.' };
  const chat = { prompt_tokens: 30, completion_tokens: 8 };
  const usage = { input_tokens: 30, output_tokens: 8 };
  const body = (fields, status) => () => Response.json(fields, { status });
  const started = { type: 'message_start', message: { content: [], usage } };

  it.each([
    ['openai', 'in a failed response', body({ error, usage: chat }, 400)],
    ['openai', 'in a 200 body', body({ error, usage: chat }, 200)],
    ['openai', 'in its event', events({ error, usage: chat })],
    ['openai', 'in an earlier event', events({ usage: chat }, { error })],
    ['openai', 'before a damaged event', events({ usage: chat }, 'data: {"cho\n\n')],
    ['openai', 'beside a filter', body({ error: { code: 'content_filter' }, usage: chat }, 400)],
    ['responses', 'in a failed body', body({ status: 'failed', error, usage }, 200)],
    ['responses', 'in its event', events({ type: 'error', error, usage })],
    ['responses', 'in a failed stream', events({ type: 'response.failed', response: { error, usage } })],
    ['anthropic', 'in a failed response', body({ type: 'error', error, usage }, 400)],
    ['anthropic', 'at the start of a stream', events(started, { type: 'error', error })],
  ])('counts under %s, %s', async (style, _where, reply) => {
    const options = { style, model: 'm', baseUrl: 'http://scripted.invalid', retries: 0, fetch: async () => reply() };
    const { status, result } = await agent('a').loop(options).run('go');
    expect(status).not.toBe('done');
    expect(result.usage).toEqual({ promptTokens: 30, completionTokens: 8, totalTokens: 38 });
  });
});
