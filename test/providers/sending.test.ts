import { agent } from 'loopchart';
import { AzureOpenAI, OpenAI } from 'openai';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { CHAT_OK, serve } from './server.js';

const KEY = 'sk-client-0123456789abcdef';
const loopOf = (options) => agent('a').loop({ model: 'm', retries: 0, ...options });
const run = (options, prompt = 'go') => loopOf(options).run(prompt);
const refusing = (response, { headers }) =>
  response.writeHead(401).end(JSON.stringify({ error: { message: `Refused: ${JSON.stringify(headers)}` } }));

describe.each(['sdk', 'fetch'])('the transport %s', (transport) => {
  it('sends the key, the headers and the query', async () => {
    const { origin, requests } = await serve();
    const outcome = await run({ transport, baseUrl: `${origin}/v1/?a=b`, apiKey: KEY, headers: { 'X-Team': 'red' } });
    expect(outcome.text).toBe('ok');
    expect(requests).toMatchObject([
      {
        url: '/v1/chat/completions?a=b',
        headers: { authorization: `Bearer ${KEY}`, 'x-team': 'red', 'content-type': 'application/json' },
      },
    ]);
    expect(requests[0].headers['user-agent'].startsWith('OpenAI/')).toBe(transport === 'sdk');
  });

  it("sends the environment's credentials to its own server alone", async () => {
    const [own, other] = [await serve(), await serve()];
    vi.stubEnv('OPENAI_BASE_URL', own.origin);
    vi.stubEnv('OPENAI_API_KEY', KEY);
    vi.stubEnv('OPENAI_ORG_ID', 'private-org');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Gate: private-pass');
    await run({ transport });
    await run({ transport, baseUrl: other.origin });
    expect(own.requests[0].headers).toMatchObject({ 'openai-organization': 'private-org', 'x-gate': 'private-pass' });
    expect(JSON.stringify(other.requests[0].headers)).not.toMatch(/private|authorization/);
  });

  it("keeps the credentials of the environment's headers and of the query out of an error", async () => {
    const { origin } = await serve((response, { url, headers }) => refusing(response, { headers: [url, headers] }));
    vi.stubEnv('OPENAI_BASE_URL', `${origin}?api-version=2024-10-21&key=private%2Fquery-1`);
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Gate-Auth: Bearer private-pass-1');
    const { error } = await run({ transport });
    expect(error.message).toContain('api-version=2024-10-21');
    expect(error.message).not.toContain('private');
  });

  it('names the reason for a lost connection', async () => {
    const { origin } = await serve((response) => response.destroy());
    expect((await run({ transport, baseUrl: origin })).error).toMatchObject({
      code: 'UND_ERR_SOCKET',
      message: expect.stringContaining(`the connection to ${origin} failed`),
    });
  });

  it('sends no half of a surrogate pair, and leaves text that only looks like one', async () => {
    const { origin, requests } = await serve();
    await run({ transport, baseUrl: origin }, '🍋 \ud83c \\ud83c \\\udf4b');
    expect(requests[0].body.messages[0].content).toBe('🍋 \uFFFD \\ud83c \\\uFFFD');
  });
});

describe('a redirect', () => {
  const headers = { 'X-Api-Key': KEY };
  const redirecting = (location) =>
    serve((response, { url }) =>
      url === '/moved' ? response.end(JSON.stringify(CHAT_OK)) : response.writeHead(307, { location }).end(),
    );

  it.each([
    ['the SDK', (baseUrl) => ({ baseUrl, headers })],
    ['fetch', (baseUrl) => ({ baseUrl, headers, transport: 'fetch' })],
    ['a client', (baseURL) => ({ client: new OpenAI({ baseURL, apiKey: 'x', defaultHeaders: headers }) })],
    ["Azure's client", (endpoint) => ({ client: new AzureOpenAI({ endpoint, apiKey: KEY, apiVersion: 'v' }) })],
  ])('takes a credential that %s sends to no other origin', async (_, optionsFor) => {
    const other = await serve();
    const [home, away] = [await redirecting('/moved'), await redirecting(other.origin)];
    expect((await run(optionsFor(home.origin))).text).toBe('ok');
    const { error } = await run(optionsFor(away.origin));
    expect(JSON.stringify(other.requests)).toBe('[]');
    expect(error).toMatchObject({ code: 'redirect' });
  });

  it('to another origin is followed by the SDK when the only credential is one that fetch drops', async () => {
    const other = await serve();
    const { origin } = await redirecting(other.origin);
    expect((await run({ baseUrl: origin, apiKey: KEY })).text).toBe('ok');
    expect(JSON.stringify(other.requests)).not.toContain(KEY);
  });
});

it.each(['openai', 'responses', 'anthropic'])(
  'does not blame the connection for a body that %s cannot encode',
  async (style) => {
    const fetch = vi.fn();
    const { error } = await run({
      style,
      fetch,
      baseUrl: 'http://scripted.invalid',
      retries: 2,
      requestParams: { seed: 1n },
    });
    expect(error).toMatchObject({
      name: 'TypeError',
      message: expect.stringMatching(/^Do not know how to serialize a BigInt/),
    });
    expect(fetch).not.toHaveBeenCalled();
  },
);

it("outlasts fetch's own deadlines when idleTimeoutMs is longer", async () => {
  // Node's deadlines of 300 s, shortened.
  const before = getGlobalDispatcher();
  setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }));
  onTestFinished(() => setGlobalDispatcher(before));
  const waiting = [];
  const { origin, requests } = await serve((response, { url }) => {
    if (url.startsWith('/body')) response.write(' ');
    waiting.push(response);
  });
  const ways = [`${origin}/headers`, `${origin}/body`].flatMap((baseUrl) => [
    { baseUrl },
    { baseUrl, transport: 'fetch' },
    { client: new OpenAI({ baseURL: baseUrl, apiKey: KEY }) },
  ]);
  const patient = Promise.all(ways.map((way) => run({ ...way, idleTimeoutMs: 300_001 })));
  await vi.waitFor(() => expect(requests).toHaveLength(ways.length), { timeout: 20_000 });
  // These start later, so by their end the same deadlines have passed for the others.
  const hasty = await Promise.all(ways.map((way) => run(way)));
  for (const { stoppedBy } of hasty) expect(stoppedBy).toContain('fetch gave up before idleTimeoutMs');
  for (const response of waiting) response.end(JSON.stringify(CHAT_OK));
  expect((await patient).map(({ text }) => text)).toEqual(ways.map(() => 'ok'));
});

describe('client', () => {
  it('sends with its settings, but not its retries, and is left as it was', async () => {
    const { origin, requests } = await serve((response) =>
      response.writeHead(503).end('[{"error":{"message":"Busy."}}]'),
    );
    const fetch = vi.fn(globalThis.fetch);
    const client = new OpenAI({ baseURL: origin, apiKey: KEY, project: 'p', defaultQuery: { q: '1' }, fetch });
    expect((await run({ client, headers: { 'x-team': 'red' } })).error.message).toBe('503 Busy.');
    expect(requests).toMatchObject([
      {
        url: '/chat/completions?q=1',
        headers: { authorization: `Bearer ${KEY}`, 'openai-project': 'p', 'x-team': 'red' },
      },
    ]);
    expect(fetch).toHaveBeenCalledOnce();
    expect(client).toMatchObject({ maxRetries: 2, fetch });
  });

  it('follows a key that was replaced', async () => {
    const { origin, requests } = await serve();
    const client = new OpenAI({ baseURL: origin, apiKey: 'first' });
    const loop = loopOf({ client });
    await loop.run('go');
    client.apiKey = 'second';
    await loop.run('go');
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer first', 'Bearer second']);
  });

  it.each([
    [{}, 'openai', '/openai/deployments/m/chat/completions'],
    [{ deployment: 'd' }, 'openai', '/openai/deployments/d/chat/completions'],
    [{}, 'responses', '/openai/responses'],
  ])('reaches Azure with %j in the style %s', async (more, style, path) => {
    const { origin, requests } = await serve();
    await run({ style, client: new AzureOpenAI({ endpoint: origin, apiKey: KEY, apiVersion: 'v', ...more }) });
    expect(requests).toMatchObject([
      { url: `${path}?api-version=v`, headers: { 'api-key': KEY }, body: { model: 'm' } },
    ]);
    expect(requests[0].headers.authorization).toBeUndefined();
  });

  it.each([
    ['its key', (baseURL) => new OpenAI({ baseURL, apiKey: KEY })],
    ['a header', (baseURL) => new OpenAI({ baseURL, apiKey: 'x', defaultHeaders: { 'x-token': KEY } })],
    ['a token', (baseURL) => new AzureOpenAI({ baseURL, apiVersion: 'v', azureADTokenProvider: async () => KEY })],
  ])('keeps %s out of an error', async (_name, clientAt) => {
    const { origin } = await serve(refusing);
    const outcome = JSON.stringify(await run({ client: clientAt(origin) }));
    expect(outcome).toContain('[redacted:credential]');
    expect(outcome).not.toContain(KEY);
  });

  it('keeps its key out of a reply', async () => {
    const { origin } = await serve((response) => response.end(JSON.stringify(CHAT_OK).replace('ok', KEY)));
    expect((await run({ client: new OpenAI({ baseURL: origin, apiKey: KEY }) })).text).toBe('[redacted:credential]');
  });

  it('does not blame the connection for a token that it could not get', async () => {
    const { origin } = await serve();
    const client = new OpenAI({ baseURL: origin, apiKey: () => Promise.reject(new Error('Sign in first.')) });
    expect((await run({ client })).error.message).toMatch(/^Failed to get token.*Sign in first/);
  });

  it.each([
    [{ baseUrl: 'http://scripted.invalid' }, 'options.baseUrl has no effect beside options.client'],
    [{ apiKey: KEY }, 'options.apiKey has no effect beside options.client'],
    [{ transport: 'fetch' }, "no effect with the transport 'fetch'"],
    [{ style: 'anthropic' }, "no effect with the style 'anthropic'"],
    [{ client: { apiKey: KEY } }, /^options.client must be an instance of OpenAI or AzureOpenAI[\w ,]+\.$/],
  ])('is refused with %j', async (options, words) => {
    const client = new OpenAI({ baseURL: (await serve()).origin, apiKey: KEY });
    await expect(run({ client, ...options })).rejects.toThrow(words);
  });
});

it.each([
  ['https://api.openai.com/v1', 'text/csv', false],
  ['https://acme.openai.azure.com/openai/v1', 'text/csv', false],
  ['https://api.openai.com/v1', 'application/pdf', true],
  ['http://scripted.invalid/v1', 'text/csv', true],
])('Chat Completions at %s takes a file of %s: %s', async (baseUrl, mimeType, isTaken) => {
  const fetch = vi.fn(async () => Response.json(CHAT_OK));
  const said = await run({ baseUrl, fetch }, [{ type: 'file', mimeType, data: 'YQ==' }]).then(
    ({ text }) => text,
    String,
  );
  expect(said).toMatch(isTaken ? /^ok$/ : /text\/csv.*use another style/);
  expect(fetch).toHaveBeenCalledTimes(isTaken ? 1 : 0);
});
