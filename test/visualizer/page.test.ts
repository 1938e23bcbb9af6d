import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createWebSocketInspector } from '@statelyai/inspect';
import { agent, createToolkit, memoryStore, rule } from 'loopchart';
import { connectInspector } from 'loopchart/inspect';
import { recordingToHtml } from 'loopchart/node';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createActor, createMachine, emit } from 'xstate';
import { describeWith } from '../live/services.js';
import { answered, begun, streamOf } from '../streaming/streams.js';
import { pagesOf } from '../support/browser.js';
import { callEach, deferred, setUp, tool, toolOutputs } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { MARKUP, playStory, serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });
const soon = (read) => expect.poll(read, { timeout: 30_000 });
const textOf = (page, label) => soon(() => page.getByLabel(label, { exact: true }).innerText());
const activeState = (page) => soon(() => page.locator('.state.active').last().getAttribute('data-state'));
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

const pick = (page, content) =>
  page
    .locator('input[type=file]')
    .setInputFiles({ name: 'a.jsonl', mimeType: 'text/plain', buffer: Buffer.from(content) });
const buttonsOf = (page) => soon(() => page.getByLabel('Outcome').getByRole('button').allInnerTexts());
const overflowing = (page, selector) =>
  page
    .locator(selector)
    .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className));
const pay = tool('pay', () => 'paid', { needsApproval: true });
const RECORDING = readFileSync('test/fixtures/recordings/v1.jsonl', 'utf8');

async function expectStory(page) {
  await activeState(page).toBe('done');
  await textOf(page, 'Timeline').toMatch(
    /8 \/ 100.*Attempt 1.*denied by noThirteen: unlucky.*failed: count again.*Attempt 2.*passed/s,
  );
  await textOf(page, 'Transcript').toContain(MARKUP);
  expect([await page.title(), await page.locator('img').count()]).toEqual(['loopchart', 0]);
}

describeWith('chromium', 'the visualizer in a browser', (path) => {
  const open = pagesOf(path);

  it('shows a rule as a chart of its own, which takes no commands', async () => {
    const { url, inspect } = await serve();
    const spec = { rules: [rule.requires('pay', { after: 'look' })] };
    const tools = [tool('look', () => 'seen'), tool('pay', () => new Promise(() => {}))];
    const { loop } = await setUp([callEach('pay', 'look', 'pay')], { spec, tools, options: { inspect } });
    const cancel = new AbortController();
    onTestFinished(() => cancel.abort());
    void loop.run('Pay.', { signal: cancel.signal });
    const page = await open(url);
    await textOf(page, 'Runs').toMatch(/pay requires look\s+unlocked/);
    await page.getByLabel('Timeline').getByText('denied by pay requires look').click();
    await soon(() => page.locator('.row.taken.guardrail text').textContent()).toContain('pay requires look');
    await page
      .getByLabel('Runs')
      .getByRole('button', { name: /pay requires look/ })
      .click();
    await activeState(page).toContain('unlocked');
    expect(await page.getByRole('button', { name: /Cancel/ }).count()).toBe(0);
  });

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
    expect(await page.locator('.row.taken text').textContent()).toBe('[isDeniedBy noThirteen]');
    await textOf(page, 'Transcript').not.toContain('four');

    await page.keyboard.press('Home');
    await activeState(page).toBe('running.ready');
    await page.keyboard.press('ArrowRight');
    await activeState(page).toBe('running.callingModel');
    expect(await page.locator('.line.taken').count()).toBe(1);
    await page.keyboard.press('Shift+ArrowRight');
    await page.getByRole('tab', { name: 'Context' }).click();
    expect(JSON.parse(await page.locator('.context').innerText()).turns).toBe(1);
    await page.getByLabel('Step', { exact: true }).fill('0');
    await activeState(page).toBe('running.ready');
  });

  it('approves, refuses, answers a question and cancels', async () => {
    const { url, inspect, waitFor } = await serve();
    const page = await open(url);
    const tools = ['deploy', 'wipe'].map((name) => tool(name, () => `${name} ran`, { needsApproval: true }));
    const question = reply.call('question', { questions: [{ question: 'Where?', options: ['eu', 'us'] }] });
    const ending = (
      await setUp([callEach('deploy', 'wipe'), question, reply.stall()], {
        tools,
        builtins: true,
        options: { inspect, waitFor },
      })
    ).loop.run('go');

    const card = (text) => page.getByRole('group').filter({ hasText: text });
    await press(card('deploy'), 'Approve');
    await card('deploy').waitFor({ state: 'detached' });
    await card('wipe').getByLabel('Data or reason').fill('too risky');
    await press(card('wipe'), 'Refuse');
    await press(page, 'eu');
    await press(page, 'Answer');
    await textOf(page, 'Timeline').toContain('Turn 3');
    await press(page, 'Cancel run');
    const { cause, result } = await ending;
    expect([cause, toolOutputs(result.messages)]).toEqual([
      'cancelled',
      ['deploy ran', expect.stringContaining('too risky'), '["eu"]'],
    ]);
  });

  it('shows all that is approved, and lets nothing be approved that it cannot show', async () => {
    const { url, inspect, waitFor } = await serve();
    const filler = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`k${n}`, n]));
    const calls = reply.calls([
      { name: 'pay', args: { format: 'loopchart.checkpoint', to: 'mal\u202elory' } },
      { name: 'pay', args: { ...filler, to: 'mallory' } },
    ]);
    const config = { tools: [pay], options: { inspect, waitFor } };
    const ending = (await setUp([calls], config)).loop.run('go');
    const page = await open(url);
    await textOf(page, 'Outcome').toContain('"to":"mal\\u{202e}lory"');
    const buttons = await page.getByRole('button', { name: 'Approve' }).all();
    expect(await Promise.all(buttons.map((button) => button.isEnabled()))).toEqual([true, false]);
    await press(page, 'Cancel run');
    await ending;
  });

  it('records, saves, opens and exports, and keeps markup as text throughout', async () => {
    const folder = tempFolder();
    const record = join(folder, 'run.jsonl');
    const { url, inspect } = await serve({ record });
    await playStory(inspect);
    const page = await open(url);
    await expectStory(page);
    for (const [button, name] of [
      ['Export HTML', 'run.html'],
      ['Save recording', 'saved.jsonl'],
    ]) {
      const [download] = await Promise.all([page.waitForEvent('download'), press(page, button)]);
      await download.saveAs(join(folder, name));
    }
    const text = readFileSync(record, 'utf8');
    expect(readFileSync(join(folder, 'saved.jsonl'), 'utf8')).toBe(text);
    expect(readFileSync(join(folder, 'run.html'), 'utf8')).not.toContain(new URL(url).searchParams.get('token'));
    writeFileSync(join(folder, 'from-node.html'), recordingToHtml(text));
    for (const name of ['run.html', 'from-node.html'])
      await expectStory(await open(pathToFileURL(join(folder, name)).href, { offline: true }));

    const empty = await open((await serve()).url);
    await pick(empty, text.replace('\n', '\nnonsense\n'));
    await soon(() => empty.getByRole('alert').innerText()).toContain('Line 2');
    await pick(empty, text.slice(0, -20));
    await soon(() => empty.getByRole('alert').innerText()).toContain('cut short');
    await expectStory(empty);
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

  it('shows a long call by argument, and a text by its lines, above the button that approves it', async () => {
    const { url, inspect, waitFor } = await serve();
    const args = { to: 'ann', memo: `first\n"to": "bob"\n${'more\n'.repeat(60)}last` };
    const ending = (await setUp([reply.call('pay', args)], { tools: [pay], options: { inspect, waitFor } })).loop.run(
      'go',
    );
    const page = await open(url);
    await textOf(page, 'Outcome').toContain('pay\nto: ann\nmemo:\n│ first\n│ "to": "bob"\n│ more');
    expect(await page.locator('.request pre').evaluate((pre) => pre.scrollHeight - pre.clientHeight)).toBe(0);
    await press(page, 'Cancel run');
    await ending;
  });

  it('shows the recording of version 1', async () => {
    await expectStory(await open((await serve({ replay: 'test/fixtures/recordings/v1.jsonl' })).url));
  });

  it('shows the recording of version 1 with a retry, a member, an approval and a job', async () => {
    const page = await open((await serve({ replay: 'test/fixtures/recordings/v1-team.jsonl' })).url);
    await textOf(page, 'Runs').toMatch(/lead\s+done\s+↳ helper\s+done/);
    await press(page, 'lead done');
    await textOf(page, 'Timeline').toMatch(
      /5 \/ 10.*3 \/ 5.*60\.0 s.*Busy; retry.*task helper.*pay.*job build.*passed/s,
    );
    await textOf(page, 'Transcript').toMatch(/Three\..*paid.*built 3 files.*Paid and built/s);
    while (!(await page.getByRole('group').filter({ hasText: 'pay {"to":"ann"}' }).count()))
      await press(page, 'Previous step');
    await activeState(page).toBe('pending');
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

  it('passes a run on to a hosted inspector only when asked', async () => {
    const script = `got = []; onmessage = (e) => got.push(e.data.type); opener.postMessage({ type: '@statelyai.connected' }, '*')`;
    const hosted = createServer((_, response) =>
      response.setHeader('content-type', 'text/html').end(`<script>${script}</script>`),
    );
    await once(hosted.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => hosted.close().closeAllConnections());
    const { url, inspect } = await serve({ hostedInspectorUrl: `http://127.0.0.1:${hosted.address().port}/` });
    await playStory(inspect);
    const page = await open(url);
    await activeState(page).toBe('done');
    expect(page.context().pages()).toHaveLength(1);
    const [popup] = await Promise.all([page.waitForEvent('popup'), press(page, 'Send to Stately')]);
    await soon(() => popup.evaluate('[...new Set(window.got)]')).toEqual(
      expect.arrayContaining(['@xstate.actor', '@xstate.event', '@xstate.snapshot']),
    );
  });

  it.each(['light', 'dark'])(
    'keeps each label inside its box, in view and large enough to read, in the %s theme',
    async (colorScheme) => {
      const { url, inspect, waitFor } = await serve();
      const spec = { guardrails: [function aGuardrailWithARatherLongName() {}, () => {}] };
      await (await setUp([reply.text('ok')], { spec, options: { inspect, waitFor, store: memoryStore() } })).loop.run(
        'go',
      );
      const page = await open(url, { colorScheme, reducedMotion: 'reduce' });
      await activeState(page).toBe('done');
      const faults = await page.locator('.state text').evaluateAll((labels) =>
        labels
          .filter((label) => {
            const [own, frame] = [label, label.closest('.state').querySelector('.frame')].map((each) =>
              each.getBoundingClientRect(),
            );
            const view = label.ownerSVGElement.getBoundingClientRect();
            const isInView = own.top >= view.top && own.bottom <= view.bottom && own.right <= view.right;
            return (
              !isInView || own.right > frame.right || own.bottom > frame.bottom || label.getScreenCTM().a * 12 < 10
            );
          })
          .map((label) => label.textContent),
      );
      expect([faults, await page.locator('.line[points=""]').count()]).toEqual([[], 0]);

      const transform = () => page.locator('.chart svg > g').getAttribute('transform');
      const seen = new Set([await transform()]);
      await press(page, 'Zoom in');
      seen.add(await transform());
      await page.dragAndDrop('.chart svg', '.chart svg', {
        sourcePosition: { x: 300, y: 300 },
        targetPosition: { x: 200, y: 200 },
      });
      expect(seen.add(await transform()).size).toBe(3);
    },
  );

  it.each([
    ['all text is redacted', { redact: () => '***' }, {}],
    ['digits are redacted', { redact: (text) => text.replace(/\d/g, '#') }, {}],
    ["an argument has one of the loop's own names", {}, { arguments: '{"a":1}', messages: ['hi'], checkpoint: {} }],
  ])('approves a call when %s', async (_, options, args) => {
    const { url, inspect, waitFor } = await serve(options);
    const config = { tools: [pay], options: { inspect, waitFor } };
    const ending = (await setUp([reply.call('pay', args), reply.text('ok')], config)).loop.run('go');
    await press(await open(url), 'Approve');
    expect(toolOutputs((await ending).result.messages)).toEqual(['paid']);
  });

  it.each([
    ['"message":{"role":"tool"', '"other":{"role":"tool"'],
    ['"outcome":{', '"other":{'],
    [/"context":(?=.*"verifying")/, '"context":null,"other":'],
    [/"usage":(?=.*"total":)/, '"other":'],
  ])('shows a run up to an event that is damaged at %s', async (whole, damaged) => {
    const page = await open((await serve()).url);
    await pick(page, RECORDING.replace(whole, damaged));
    await textOf(page, 'Outcome').toMatch(/shown up to a damaged event, \w+:\d+/);
    await textOf(page, 'Transcript').toContain('Add.');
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
      await buttonsOf(page).toEqual(source === 'server' ? ['Cancel run'] : []);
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

  it("leads from a member's request to where it is answered, and shows that the member went on", async () => {
    const { url, inspect, waitFor } = await serve();
    const { options } = scriptedModel([
      reply.call('task', { agent: 'helper', prompt: 'Pay.' }),
      reply.call('pay', {}),
      reply.text('Paid.'),
      reply.text('ok'),
    ]);
    const toolkit = await createToolkit({ extraTools: [pay] });
    const ending = agent('lead', { team: [agent('helper')] }).run('go', { ...options, toolkit, inspect, waitFor });
    const page = await open(url);
    await press(page, '↳ helper pending');
    await textOf(page, 'Outcome').toContain('in the run of its lead, lead');
    await press(page, 'lead pending');
    await textOf(page, 'Outcome').toContain('Asked by helper');
    await press(page, 'Approve');
    await ending;
    await textOf(page, 'Runs').toMatch(/lead\s+done\s+↳ helper\s+resumed\s+↳ helper\s+done/);
  });

  it('lets no other request take a click that was meant for the one shown', async () => {
    const { url, inspect, waitFor } = await serve();
    const config = { tools: [pay], options: { inspect, waitFor } };
    const payEach = (...names) => [reply.calls(names.map((to) => ({ name: 'pay', args: { to } }))), reply.text('ok')];
    const first = (await setUp(payEach('ann', 'bob'), config)).loop.run('go');
    const page = await open(url);
    await textOf(page, 'Outcome').toMatch(/2 answers.*ann/s);
    const second = (await setUp(payEach('cat'), config)).loop.run('go');
    await textOf(page, 'Runs').toMatch(/pending.*pending/s);
    await textOf(page, 'Outcome').toContain('ann');

    await page.getByRole('button', { name: 'Approve' }).first().click();
    await textOf(page, 'Outcome').not.toContain('ann');
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await press(page, 'Refuse');
    expect(toolOutputs((await first).result.messages).map((output) => output === 'paid')).toEqual([true, false]);
    await textOf(page, 'Outcome').toContain('cat');
    await press(page, 'Approve');
    await second;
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
    await textOf(page, 'Runs').toMatch(/resumed.*done/s);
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
