import { once } from 'node:events';
import { join } from 'node:path';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startBackEnd } from '../../examples/server/app.js';
import { ticketClient } from '../../examples/server/client.js';
import { refundScript } from '../../examples/server/model.js';
import { openShop } from '../../examples/server/shop.js';
import { describeWith } from '../live/services.js';
import { start, startScript } from '../project/process.js';
import { deferred } from '../support/loop.js';
import { newDatabase } from '../support/postgres.js';
import { tempFolder } from '../support/temp.js';

const REFUND = { text: 'Refund order 1042.' };
const approving = ({ requests }, cents) => [{ id: requests[0].id, ok: true, args: { order: '1042', cents } }];

async function call(url, token, path, body?, headers?) {
  const init =
    body === undefined ? {} : { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) };
  const response = await fetch(`${url}/tickets/${path}`, {
    ...init,
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  return { code: response.status, ...(await response.json()) };
}

async function eventsUntil(events, isLast) {
  const seen = [];
  while (seen.length === 0 || !isLast(seen.at(-1))) seen.push((await events.next()).value);
  return seen;
}

function serverTests(newUrl) {
  async function twoInstances(script = refundScript, options = {}) {
    const where = { url: await newUrl(), path: join(tempFolder(), 'runs.db') };
    const model = scriptedModel(script);
    const shops = await Promise.all([openShop(where), openShop(where)]);
    const instances = await Promise.all(shops.map((shop) => startBackEnd({ ...model.options, ...options }, shop)));
    onTestFinished(async () => {
      for (const each of [...instances, ...shops]) await each.close();
    });
    const [a, b] = instances.map(({ url }) => url);
    return { a, b, model, shops, refunds: () => shops[0].db.query('SELECT * FROM refunds') };
  }

  it('pays an edited amount, and re-attaches its client, after an instance is killed', {
    timeout: 120_000,
  }, async () => {
    const [path, env] = [join(tempFolder(), 'runs.db'), { PORT: '0', DATABASE_URL: await newUrl() }];
    async function launch() {
      const { child, ended } = start(process.execPath, ['--import', 'tsx', 'examples/server/main.ts', path], env);
      const [banner] = await once(child.stdout, 'data');
      const [, url] = /^Scripted model\. Listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(banner);
      return { url, kill: () => child.kill('SIGKILL') && ended };
    }
    const [first, second] = await Promise.all([launch(), launch()]);
    const events = ticketClient([first.url, second.url], 'alice/1', 'alice').events();
    const paused = await call(first.url, 'alice', 'alice/1/messages', REFUND);
    const before = await eventsUntil(events, ({ type }) => type === 'outcome');
    await first.kill();

    const done = await call(second.url, 'sam', 'alice/1/answers', approving(paused, 1200));
    expect(done).toMatchObject({ status: 'done', text: 'I refunded $12.00.' });
    const seen = [...before, ...(await eventsUntil(events, ({ type }) => type === 'outcome'))];
    await events.return();
    const text = seen.flatMap((event) => (event.type === 'text' ? event.text : [])).join('');
    expect(text).toBe('I found your teapot. I will ask for a full refund.I refunded $12.00.');
    const shown = JSON.stringify([paused, done, seen, await call(second.url, 'alice', 'alice/1')]);
    expect(shown).not.toMatch(/You handle refunds|checkpoint/);
  });

  it('goes on with a run whose instance dies while the client watches at the other', async () => {
    const script = (_, index) => (index === 0 ? reply.stall() : reply.text('Back.'));
    const { a, b, model, shops } = await twoInstances(script, { leaseMs: 400 });
    const events = ticketClient([b], 'alice/1', 'alice').events();
    const sent = call(a, 'alice', 'alice/1/messages', REFUND);
    await eventsUntil(events, ({ type }) => type === 'message');
    await expect.poll(() => model.requests).toHaveLength(1);
    shops[0].store.append = () => Promise.reject(new Error('cut off'));
    const seen = await eventsUntil(events, ({ type }) => type === 'outcome');
    await Promise.all([events.return(), sent]);
    expect(seen.at(-1).outcome).toMatchObject({ status: 'done', text: 'Back.' });
  });

  it('pays once for an approval that reaches both instances at once', async () => {
    const { a, b, refunds } = await twoInstances();
    const answers = approving(await call(a, 'alice', 'alice/1/messages', REFUND), 2400);
    const replies = await Promise.all([a, b].map((url) => call(url, 'sam', 'alice/1/answers', answers)));
    expect(replies.map(({ code }) => code).sort((a, b) => a - b)).toEqual([200, 409]);
    expect(await refunds()).toEqual([{ order_id: '1042', cents: 2400 }]);
  });

  it("pays neither more than the price, nor for another customer's order", async () => {
    const { a, refunds } = await twoInstances();
    const paused = await call(a, 'alice', 'alice/1/messages', REFUND);
    const failed = { status: 'done', text: 'The refund did not go through.' };
    expect(await call(a, 'sam', 'alice/1/answers', approving(paused, 9000))).toMatchObject(failed);
    expect(await call(a, 'bob', 'bob/1/messages', REFUND)).toMatchObject(failed);
    expect(await refunds()).toEqual([]);
  });

  it('steers, at one instance, a run at the other whose client has left', async () => {
    const held = deferred();
    const { a, b, model } = await twoInstances((_, index) => (index === 0 ? held.promise : reply.text('Stopped.')));
    const leaving = new AbortController();
    const init = { method: 'POST', body: JSON.stringify(REFUND), headers: { authorization: 'Bearer alice' } };
    fetch(`${a}/tickets/alice/1/messages`, { ...init, signal: leaving.signal }).catch(() => {});
    await expect.poll(() => model.requests).toHaveLength(1);
    leaving.abort();

    expect((await call(b, 'alice', 'alice/1/messages', { text: 'Hello?', whenBusy: 'reject' })).code).toBe(409);
    const events = ticketClient([b], 'alice/1', 'alice').events();
    const steered = call(b, 'alice', 'alice/1/messages', { text: 'Stop, wrong order.', whenBusy: 'steer' });
    await eventsUntil(events, ({ prompt }) => prompt === 'Stop, wrong order.');
    await events.return();
    held.resolve(reply.call('refund', { order: '1042', cents: 2400 }));
    expect(await steered).toMatchObject({ status: 'done', text: 'Stopped.' });
  });

  it('refuses bad requests, and leaves the ticket as it was', async () => {
    const { a, model } = await twoInstances();
    const paused = await call(a, 'alice', 'alice/1/messages', REFUND);
    for (const [token, path, body, code, message, headers] of [
      ['alice', '/messages', '{', 400, 'must be JSON'],
      ['alice', '/messages', { text: ' ' }, 400, 'text'],
      ['alice', '/messages', { text: 'x'.repeat(1_000_000) }, 413, 'send less'],
      ['alice', '/messages', REFUND, 403, 'own origin', { origin: 'http://other.invalid' }],
      ['alice', '/events', undefined, 400, 'Last-Event-ID', { 'last-event-id': 'x' }],
      ['alice', '/nowhere', {}, 404, 'the routes are'],
      ['nobody', '', undefined, 401, 'Authorization'],
      ['bob', '/events', undefined, 403, 'another customer'],
      ['alice', '/answers', approving(paused, 2400), 403, 'Only staff'],
      ['sam', '/answers', approving(paused, -1), 422, 'stays open'],
      ['sam', '/answers', [{ id: 'other', ok: true }], 409, '"other" is unknown'],
    ]) {
      const response = await call(a, token, 'alice/1'.concat(path), body, headers);
      expect(response).toEqual({ code, error: { message: expect.stringContaining(message) } });
    }
    expect(await call(a, 'alice', 'alice/1')).toMatchObject({ status: 'pending', requests: paused.requests });
    expect(model.requests).toHaveLength(2);
    expect((await call(a, 'alice', 'alice/1/cancel', {})).cause).toBe('cancelled');
  });

  it('plays its demonstration, and exits by itself', { timeout: 120_000 }, async () => {
    const { code, output } = await startScript('examples/server/demo.ts', { DATABASE_URL: await newUrl() }).ended;
    expect(code, output).toBe(0);
    expect(output).toMatch(/a full refund\.\nRefund 2400 cents.*\nI refunded \$12\.00\.\nRefunds: .*cents: 1200/);
  });
}

describe('the server on SQLite', () => serverTests(() => ''));
describeWith('postgres', 'the server on PostgreSQL', (url) => serverTests(() => newDatabase(url)));
