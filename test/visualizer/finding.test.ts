import { agent, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callEach, deferred, never, setUp, tool } from '../support/loop.js';
import { pay, press, soon, textOf } from './looking.js';
import { playStory, serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });

const TRACE = `No row ${'at frame\n'.repeat(200)}the end of the trace`;
const query = tool('query', ({ n }) => (n === 37 || n === 80 ? Promise.reject(new Error(TRACE)) : `row ${n}`));
const queries = (count) => Array.from({ length: count }, (_, n) => reply.call('query', { n }));
const rows = (page) => soon(() => page.locator('.span .note').allInnerTexts());
const openTab = (page, name) => page.getByRole('tab', { name }).click();

function cancelAtEnd() {
  const cancel = new AbortController();
  onTestFinished(() => cancel.abort());
  return { signal: cancel.signal };
}

describeWith('chromium', 'finding things in the visualizer', (path) => {
  const open = pagesOf(path);

  it('counts and marks failures and denials, goes from one to the next, and shows all of each', async () => {
    const { url, inspect } = await serve();
    const spec = { guardrails: [({ args }) => (args.n === 60 ? 'not sixty' : 'allow')] };
    const config = { spec, tools: [query], options: { inspect, maxTurns: 200 } };
    await (await setUp([...queries(120), reply.text('ok')], config)).loop.run('go');
    const page = await open(url);
    await textOf(page, 'Outcome').toMatch(/^done/);
    expect(await page.locator('.problems .badge').allInnerTexts()).toEqual(['2 failures', '1 denial']);
    expect(await page.locator('.marks i').evaluateAll((all) => all.map((each) => each.className))).toEqual([
      'bad',
      'denied',
      'bad',
    ]);

    await press(page, 'Next failure or denial');
    await textOf(page, 'Detail').toMatch(/failed.*"n": 37.*the end of the trace/s);
    await soon(() => page.locator('.span[aria-current=true]').innerText()).toContain('No row');
    await page.keyboard.press('n');
    await textOf(page, 'Detail').toContain('not sixty');
    await page.keyboard.press('p');
    await textOf(page, 'Detail').toContain('"n": 37');

    await page.getByLabel('Filter steps').selectOption('Failures');
    await rows(page).toHaveLength(2);
    await page.getByLabel('Filter steps').selectOption('All steps');
    await page.getByLabel('Search steps').pressSequentially('ROW 119');
    await rows(page).toEqual(['{"n":119} → row 119']);
    await page.getByLabel('Search steps').fill('no such thing');
    await textOf(page, 'Timeline').toContain('No step matches');
  });

  it("searches and filters runs, and lists a thread's under its name", async () => {
    const { url, inspect } = await serve();
    const options = { ...scriptedModel(() => reply.text('ok')).options, inspect, store: memoryStore() };
    const thread = agent('support').thread('ticket-7', options);
    await thread.send('Where is my kettle?');
    await playStory(inspect);
    await thread.send('And my toaster?');
    const page = await open(url);
    await press(page, '3 runs ▾');
    await textOf(page, 'Runs').toMatch(/Thread ticket-7.*kettle.*toaster.*worker/s);
    await page.keyboard.type('toaster');
    await soon(() => page.locator('nav .prompt').allInnerTexts()).toEqual(['And my toaster?']);
    await page.getByLabel('Search runs').fill('');
    await page.getByLabel('Filter runs').selectOption('With a failure or denial');
    await textOf(page, 'Runs').toMatch(/^worker\s+done\s+· 1 failure\s+· 1 denial\s*Add\.$/);
  });

  it('shows what the model was sent at a turn, and what a compaction did to it', async () => {
    const { url, inspect } = await serve();
    const tools = [tool('query', ({ n }) => `row ${n} `.repeat(150))];
    const options = { inspect, compaction: { windowTokens: 1500, summarize: false } };
    await (await setUp([...queries(8), reply.text('ok')], { tools, options })).loop.run('go');
    const page = await open(url);
    await textOf(page, 'Transcript').toMatch(/row 0.*Compaction: old results hidden/s);
    await openTab(page, 'Model input');
    await textOf(page, 'Model input').toMatch(
      /Turn 9 · scripted · 17 messages.*Compaction.*2 tools.*result is hidden/s,
    );
    await textOf(page, 'Model input').not.toContain('row 0');
    await page.keyboard.press('Home');
    await page.keyboard.press('Shift+ArrowRight');
    await page.keyboard.press('Shift+ArrowRight');
    await textOf(page, 'Model input').toMatch(/Turn 2 · scripted · 3 messages(?!.*Compaction).*row 0/s);
  });

  it('keeps the run and the step in its address, and its theme for the next launch', async () => {
    const { url, inspect } = await serve();
    await playStory(inspect);
    const page = await open(url, { colorScheme: 'light' });
    await page.getByRole('button', { name: /denied by noThirteen/ }).click();
    await soon(() => page.url()).toMatch(/#run=.+&step=\d+$/);
    const position = await page.locator('footer output').innerText();
    await press(page, 'Theme');
    await (await setUp([reply.text('A later run.')], { options: { inspect } })).loop.run('go');
    await page.reload();
    await textOf(page, 'Runs').toMatch(/done.*done/s);
    expect(await page.locator('footer output').innerText()).toBe(position);

    await page.goto(`${url}#run=gone`);
    await press(page, 'Show the latest run');
    await textOf(page, 'Outcome').toContain('A later run.');
    await page.goto((await serve()).url);
    await soon(() => page.evaluate('getComputedStyle(document.documentElement).colorScheme')).toBe('dark');
  });

  it('stays on the run in view when another starts, and over a reload', async () => {
    const { url, inspect, waitFor } = await serve();
    const start = async (to) => {
      const { loop } = await setUp([reply.call('pay', { to })], { tools: [pay], options: { inspect, waitFor } });
      void loop.run('go', cancelAtEnd());
    };
    await start('ann');
    const page = await open(url);
    await textOf(page, 'Outcome').toContain('ann');
    await start('bob');
    for (const name of ['ann', 'bob']) {
      await textOf(page, 'Runs').toMatch(/pending.*pending/s);
      await page.reload();
      await textOf(page, 'Runs').toMatch(/pending.*pending/s);
      expect(await page.getByLabel('Outcome').innerText()).toContain(name);
      await page.locator('nav button').last().click();
      await textOf(page, 'Outcome').toContain('bob');
    }
  });

  it('keeps the clock and the bar of a slow tool going, and ends them with the server', async () => {
    const { url, inspect, close } = await serve();
    const { loop } = await setUp([callEach('slow')], { tools: [tool('slow', never)], options: { inspect } });
    void loop.run('go', cancelAtEnd());
    const page = await open(url);
    const row = page.getByRole('button', { name: /slow.*running…/ });
    const width = async () => Number.parseFloat(await row.locator('i').evaluate((bar) => bar.style.width));
    const before = await width();
    await page.clock.setFixedTime(Date.now() + 150_000);
    await soon(() => row.innerText()).toMatch(/[23] min/);
    await textOf(page, 'Timeline').toMatch(/Time\s+[23] min/);
    expect(await width()).toBeGreaterThan(before);
    await close();
    await rows(page).toEqual(['2 tokens', 'did not end']);
  });

  it('stays put while the user reads further up in a live run, and follows again after a click', async () => {
    const { url, inspect } = await serve();
    const gates = { 40: deferred(), 60: deferred(), 80: deferred() };
    const tools = [tool('query', async ({ n }) => (await gates[n]?.promise) ?? `row ${n}`)];
    const { loop } = await setUp([...queries(81), reply.text('ok')], { tools, options: { inspect, maxTurns: 99 } });
    const ending = loop.run('go');
    const page = await open(url);
    await textOf(page, 'Timeline').toContain('Turn 41');
    const lists = page.locator('.timeline .scroll, .transcript');
    // The text that is at the top edge of each list.
    const tops = () =>
      lists.evaluateAll((all) =>
        all.map((list) => {
          const { left, top, width } = list.getBoundingClientRect();
          return [
            list.scrollTop,
            document.elementFromPoint(left + width / 2, top + 9).closest('.span, .message').textContent,
          ];
        }),
      );
    await lists.evaluateAll((all) => all.map((list) => list.scrollTo(0, 300)));
    await textOf(page, 'Timeline').toContain('Turn 8');
    const before = await tops();
    gates[40].resolve();
    await textOf(page, 'Timeline').toMatch(/Turns\s+61 /);
    expect(await tops()).toEqual(before);

    await page.getByRole('button', { name: /row 8$/ }).click();
    await openTab(page, 'Transcript');
    const ends = () =>
      lists.evaluateAll((all) => all.map((each) => each.scrollHeight - each.scrollTop - each.clientHeight < 4));
    await textOf(page, 'Transcript').toMatch(/row 8$/);
    await soon(ends).toEqual([false, true]);
    await press(page, 'Latest');
    gates[60].resolve();
    await textOf(page, 'Timeline').toContain('Turn 81');
    await soon(ends).toEqual([true, true]);
    gates[80].resolve();
    await ending;
  });
});
