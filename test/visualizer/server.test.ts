import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { memoryStore } from 'loopchart';
import { connectInspector } from 'loopchart/inspect';
import { startVisualizer } from 'loopchart/node';
import { reply } from 'loopchart/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { createActor, createMachine, emit } from 'xstate';
import { readRecording } from '../../src/inspect/recording.js';
import { callEach, deferred, play, tool } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { serve } from './stage.js';

/** What a page that joins now is sent, up to the answer to a command of its own. */
async function join(url) {
  const page = new WebSocket(url.replace('http', 'ws').replace('/?', '/watch?'));
  onTestFinished(() => page.terminate());
  const frames = [];
  page.on('message', (data: Buffer) => frames.push(JSON.parse(data.toString())));
  await once(page, 'open');
  page.send('{}');
  const isAnswer = ({ text }) => /moved on/.test(text);
  await vi.waitUntil(() => frames.some(isAnswer), 30_000);
  frames.splice(frames.findIndex(isAnswer), 1);
  return { page, frames };
}

const eventsIn = (frames) => frames.flatMap(({ events = [] }) => events);
const endingsOf = (events) => events.flatMap(({ event }) => (event?.type === 'outcome' ? event.outcome.status : []));
const pay = tool('pay', () => 'paid', { needsApproval: true });
const finishRuns = (count, inspect) => {
  const machine = createMachine({ id: 'brief', initial: 'over', states: { over: { type: 'final' } } });
  for (let run = 0; run < count; run++) createActor(machine, { inspect }).start();
};

describe('the server', () => {
  it.each([
    ['its own link', (url) => url, {}, true],
    ['no token', (url) => url.split('?')[0], {}, false],
    ['a wrong token', (url) => `${url.slice(0, -1)}é`, {}, false],
    ['another Host', (url) => url, { host: 'example.test' }, false],
    ['another Origin', (url) => url, { origin: 'http://example.test' }, false],
    ['a sandboxed Origin', (url) => url, { origin: 'null' }, false],
  ])('given %s', async (_, change, headers, isLetIn) => {
    const { url, socketUrl } = await serve();
    expect(new URL(url).hostname).toBe('127.0.0.1');
    const [response] = await once(get(change(url), { headers }), 'response');
    expect(response.resume().statusCode).toBe(isLetIn ? 200 : 403);
    const opened = await once(new WebSocket(change(socketUrl), { headers }), 'open').then(
      () => true,
      () => false,
    );
    expect(opened).toBe(isLetIn);
  });

  it("lets a sender's token neither load the page nor watch and answer runs", async () => {
    const { url, socketUrl } = await serve();
    const [response] = await once(get(new URL(new URL(socketUrl).search, url)), 'response');
    expect(response.resume().statusCode).toBe(403);
    await expect(once(new WebSocket(socketUrl.replace('/inspect', '/watch')), 'open')).rejects.toThrow('403');
  });

  it.each(['before', 'while'])('ends a run if it is closed %s the run waits for an answer', async (when) => {
    const { waitFor, close } = await serve();
    if (when === 'before') await close();
    const closeOnceAsked = (...args) => {
      const answer = waitFor(...args);
      void close();
      return answer;
    };
    const { outcome } = await play([callEach('pay')], { tools: [pay], options: { waitFor: closeOnceAsked } });
    expect(outcome).toMatchObject({ status: 'error', stoppedBy: expect.stringContaining('visualizer was closed') });
  });

  it.each([
    ['lets a slow page read to the end', 5000, true],
    ['gives up on a page that never reads', 60_000, false],
  ])('%s when it closes', async (_, delayMs, isWhole) => {
    const { url, inspect, close } = await serve();
    const page = new WebSocket(url.replace('http', 'ws').replace('/?', '/watch?'));
    let last = '';
    page.on('message', (data: Buffer) => (last = data.toString()));
    await once(page, 'open');
    page.pause();
    const entry = Array.from({ length: 400 }, () => emit({ type: 'filler', text: 'x'.repeat(100_000) }));
    createActor(createMachine({ entry: [...entry, emit({ type: 'theEnd' })] }), { inspect }).start();

    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => vi.useRealTimers());
    const closing = close();
    vi.advanceTimersByTime(delayMs);
    page.resume();
    await Promise.all([closing, once(page, 'close')]);
    expect(last.includes('{"type":"theEnd"}')).toBe(isWhole);
  });

  it.each([
    ['', undefined],
    [' that saves it', memoryStore()],
  ])('tells the page and the recording of the ending that closing gives a run%s', async (_, store) => {
    const record = `${tempFolder()}/run.jsonl`;
    const { url, inspect, waitFor, close } = await serve({ record });
    const { page, frames } = await join(url);
    const asked = deferred();
    const options = { inspect, store, waitFor: (...args) => (asked.resolve(), waitFor(...args)) };
    const running = play([callEach('pay')], { tools: [pay], options });
    await asked.promise;
    await Promise.all([close(), once(page, 'close'), running]);
    expect(endingsOf(eventsIn(frames)).at(-1)).toBe('error');
    expect(endingsOf(readRecording(readFileSync(record, 'utf8')).events).at(-1)).toBe('error');
  });

  it('says how many finished runs it has forgotten', async () => {
    const { url, inspect } = await serve();
    finishRuns(200, inspect);
    expect((await join(url)).frames.filter(({ type }) => type === 'notice')).toEqual([]);
    finishRuns(30, inspect);
    const { frames } = await join(url);
    expect(new Set(eventsIn(frames).map(({ rootId }) => rootId)).size).toBe(200);
    expect(frames.at(-1).text).toMatch(/last 200 finished runs, so 30 older runs are not shown/);
  });

  it('keeps a paused run, and then forgets both of its parts or neither', async () => {
    const { url, inspect } = await serve();
    const endings = async () => endingsOf(eventsIn((await join(url)).frames));
    const { loop, outcome } = await play([callEach('pay'), reply.text('Paid.')], {
      tools: [pay],
      options: { inspect },
    });
    finishRuns(250, inspect);
    expect(await endings()).toEqual(['pending']);
    await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }] });
    finishRuns(199, inspect);
    expect(await endings()).toEqual(['pending', 'done']);
    finishRuns(1, inspect);
    expect(await endings()).toEqual([]);
  });

  it('joins a resumed run to its own pause, and no other, when the ids are redacted', async () => {
    const { url, inspect } = await serve({ redact: () => '***' });
    const config = { tools: [pay], options: { inspect } };
    const { loop, outcome } = await play([callEach('pay'), reply.text('Paid.')], config);
    await play([reply.text('Another.')], config);
    await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }] });
    finishRuns(200, inspect);
    expect(endingsOf(eventsIn((await join(url)).frames))).toEqual([]);
  });

  it("keeps a sender's run while it is under way", async () => {
    const { url, inspect, socketUrl } = await serve();
    const sender = connectInspector({ url: socketUrl });
    onTestFinished(() => sender.close());
    createActor(createMachine({ id: 'slow', initial: 'on', states: { on: {} } }), { inspect: sender.inspect }).start();
    const isKept = async () => eventsIn((await join(url)).frames).some(({ name }) => name === 'slow');
    await expect.poll(isKept, { timeout: 30_000 }).toBe(true);
    finishRuns(250, inspect);
    expect(await isKept()).toBe(true);
  });

  it('has a new token at each launch, and names a port that is taken', async () => {
    const [first, second] = [new URL((await serve()).url), new URL((await serve()).url)];
    expect(first.search).not.toBe(second.search);
    await expect(startVisualizer({ port: Number(first.port) })).rejects.toThrow(`port ${first.port}`);
  });
});
