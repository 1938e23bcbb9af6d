import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createWebSocketInspector } from '@statelyai/inspect';
import { agent } from 'loopchart';
import { connectInspector } from 'loopchart/inspect';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createActor, createMachine, emit } from 'xstate';
import { describeWith } from '../live/services.js';
import { answered, begun, streamOf } from '../streaming/streams.js';
import { pagesOf } from '../support/browser.js';
import { callEach, deferred, setUp, tool } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { activeState, buttonsOf, expectStory, overflowing, pay, press, RECORDING, textOf } from './looking.js';
import { playStory, serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });

describeWith('chromium', 'the visualizer in a browser', (path) => {
  const open = pagesOf(path);

  it('waits, streams a live run, and shows why it stopped', async () => {
    const { url, inspect } = await serve();
    const page = await open(url);
    await page.getByText('Waiting for a run').waitFor();
    const rest = deferred();
    async function* pieces() {
      yield begun('openai', ['Half a ']);
      await rest.promise;
      yield answered('openai', ['thought']);
    }
    const spec = { completion: { verify: () => ({ ok: false, reason: 'too short' }), maxAttempts: 1 } };
    const ending = (await setUp([streamOf(pieces())], { spec, options: { inspect, stream: true } })).loop.run('Think.');
    await textOf(page, 'Transcript').toContain('Half a');
    await activeState(page).toBe('running.callingModel');
    rest.resolve();
    await textOf(page, 'Outcome').toContain((await ending).stoppedBy);
    await textOf(page, 'Transcript').toContain('Half a thought');
  });

  it('scrubs with the pointer and the keyboard; chart, transcript and context follow', async () => {
    const { url, inspect } = await serve();
    await playStory(inspect);
    const page = await open(url);
    await expectStory(page);
    await page.getByRole('button', { name: /denied by noThirteen/ }).click();
    await activeState(page).toBe('running.vetting');
    expect(await page.locator('.checks .taken').textContent()).toContain('noThirteen');
    await textOf(page, 'Detail').toMatch(/denied by noThirteen: unlucky.*"a": 13/s);
    await page.getByRole('tab', { name: 'Transcript' }).click();
    await textOf(page, 'Transcript').not.toContain('four');

    await page.keyboard.press('Home');
    await activeState(page).toBe('running.ready');
    await page.keyboard.press('ArrowRight');
    await activeState(page).toBe('running.callingModel');
    expect(await page.locator('.arrow.taken').count()).toBe(1);
    await page.keyboard.press('Shift+ArrowRight');
    await page.getByRole('tab', { name: 'Context' }).click();
    expect(JSON.parse(await page.locator('.context').innerText()).turns).toBe(1);
    await page.getByLabel('Step', { exact: true }).fill('0');
    await activeState(page).toBe('running.ready');
  });

  it('shows a team as a tree', async () => {
    const { url, inspect } = await serve();
    const { options } = scriptedModel([
      reply.call('task', { agent: 'helper', prompt: 'Help.' }),
      reply.text('Helped.'),
      reply.text('ok'),
    ]);
    await agent('lead', { team: [agent('helper')] }).run('go', { ...options, inspect });
    const page = await open(url);
    await textOf(page, 'Runs').toMatch(/lead\s+done\s+↳ helper\s+done/);
    await press(page, 'lead done');
    await textOf(page, 'Timeline').toContain('task helper');
    await press(page, '↳ helper done');
    await textOf(page, 'Outcome').toContain('Helped.');
  });

  it('gives the reason beside a request that failed for good', async () => {
    const { url, inspect } = await serve();
    await (await setUp([reply.httpError(400, 'no such model')], { options: { inspect } })).loop.run('go');
    await textOf(await open(url), 'Timeline').toContain('no such model');
  });

  it("lists several runs, one of them any machine from Stately's own sender", async () => {
    const { url, inspect, socketUrl } = await serve();
    await playStory(inspect);
    const inspector = createWebSocketInspector({ url: socketUrl });
    onTestFinished(() => inspector.stop());
    const light = createMachine({ id: 'light', initial: 'red', states: { red: { on: { go: 'green' } }, green: {} } });
    createActor(light, { inspect: inspector.inspect }).start().send({ type: 'go' });
    const page = await open(url);
    await activeState(page).toBe('green');
    await page.getByRole('button', { name: 'worker done' }).click();
    await expectStory(page);
  });

  it("shows a machine that uses a loop's words for something else", async () => {
    const { url, inspect } = await serve();
    const chat = createMachine({
      id: 'chat',
      context: { bounds: [0, 9], calls: 3, agent: 'Mozilla' },
      initial: 'idle',
      states: {
        idle: { on: { go: 'pending' } },
        pending: { entry: ['message', 'outcome'].map((type) => emit({ type })) },
      },
    });
    createActor(chat, { inspect }).start().send({ type: 'go' });
    const page = await open(url);
    await activeState(page).toBe('pending');
    await textOf(page, 'Runs').toMatch(/chat\s+running/);
    expect(await page.getByLabel('Timeline').count()).toBe(0);
  });

  it.each(['server', 'sender', 'recording'])('calls a run unfinished when its %s ends first', async (source) => {
    const path = join(tempFolder(), 'cut.jsonl');
    writeFileSync(path, RECORDING.slice(0, RECORDING.length / 2));
    const visualizer = await serve(source === 'recording' ? { replay: path } : {});
    const page = await open(visualizer.url);
    if (source !== 'recording') {
      const { inspect, close } = source === 'server' ? visualizer : connectInspector({ url: visualizer.socketUrl });
      const actor = createActor((await setUp([reply.stall()])).machine(), { input: { prompt: 'go' }, inspect }).start();
      onTestFinished(() => actor.stop());
      await textOf(page, 'Outcome').toMatch(/^running/);
      await buttonsOf(page).toEqual(source === 'server' ? ['Cancel run', 'Send'] : []);
      await close();
    }
    await textOf(page, 'Outcome').toMatch(/^unfinished/);
    await buttonsOf(page).toEqual([]);
    const notices = {
      server: [expect.stringContaining('has stopped')],
      sender: [],
      recording: [expect.stringContaining('cut short')],
    };
    expect(await page.getByRole('alert').allInnerTexts()).toEqual(notices[source]);
  });

  it('cuts no tab of many runs, and lists them all with their prompts', async () => {
    const { url, inspect } = await serve();
    const numbers = Array.from({ length: 12 }, (_, n) => n);
    for (const n of numbers)
      await agent(`assistant-${n}`)
        .loop({ ...scriptedModel([reply.text(`Reply ${n}.`)]).options, inspect })
        .run(`Task ${n}.`);
    const page = await open(url);
    await textOf(page, 'Outcome').toContain('Reply 11.');
    const shares = await page.locator('nav button').evaluateAll((tabs) =>
      tabs.map((tab) => {
        const [own, row] = [tab, tab.parentElement].map((each) => each.getBoundingClientRect());
        const shared = (start, end) => Math.max(0, Math.min(own[end], row[end]) - Math.max(own[start], row[start]));
        return Math.round((10 * shared('left', 'right') * shared('top', 'bottom')) / (own.width * own.height)) / 10;
      }),
    );
    expect([new Set(shares), shares.at(-1)]).toEqual([new Set([0, 1]), 1]);
    await press(page, '12 runs ▾');
    await page.getByText('Task 2.', { exact: true }).click();
    await textOf(page, 'Outcome').toContain('Reply 2.');
  });

  it('shows each result as it comes, under the name of its tool, in a resumed run too', async () => {
    const { url, inspect } = await serve();
    const slow = deferred();
    const tools = [tool('slow', () => slow.promise), tool('quick', () => 'early bird'), tool('mute', () => ''), pay];
    const script = [callEach('slow', 'quick', 'mute'), callEach('pay'), reply.text('ok')];
    const { loop } = await setUp(script, { tools, options: { inspect } });
    const pausing = loop.run('go');
    const page = await open(url);
    await textOf(page, 'Transcript').toMatch(/quick\s+early bird\s+mute\s+no output$/);
    slow.resolve('at last');
    const { checkpoint, requests } = await pausing;
    await loop.resume(checkpoint, { answers: [{ id: requests[0].id, ok: true }] });
    await textOf(page, 'Runs').toMatch(/^worker\s+done$/);
    await textOf(page, 'Transcript').toMatch(/slow\s+at last\s+quick\s+early bird\s+mute\s+no output\s+assistant/);
  });

  it('draws only a window of a run of 1,000 turns', async () => {
    const { url, inspect } = await serve();
    const provider = {
      name: 'scripted',
      complete: () => ({
        message: {
          role: 'assistant',
          content: null,
          tool_calls: [{ function: { name: 'add', arguments: '{"a":1,"b":2}' } }],
        },
      }),
    };
    const budget = { maxTokens: 123_456_789, maxToolCalls: 9999, maxWallMs: 36_000_000 };
    const endpoint = { baseUrl: undefined, fetch: undefined };
    await (await setUp([], { options: { ...endpoint, provider, inspect, maxTurns: 1000 }, spec: { budget } })).loop.run(
      'go',
    );
    const page = await open(url);
    await textOf(page, 'Timeline').toContain('Turn 1000');
    await activeState(page).toBe('incomplete');
    expect(await overflowing(page, 'html, .budgets, .span .number')).toEqual([]);
    expect(await page.locator('#app *').count()).toBeLessThan(2000);
    await page.keyboard.press('Home');
    await textOf(page, 'Timeline').toMatch(/Turn 1\b/);
  });
});
