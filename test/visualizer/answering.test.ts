import { readFileSync } from 'node:fs';
import { agent, createToolkit, defineTool, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callEach, toolOutputs } from '../support/loop.js';
import { card, payEach, slowTool, start } from './acting.js';
import { overflowing, pay, pick, press, soon, textOf } from './looking.js';
import { serve } from './stage.js';

vi.setConfig({ testTimeout: 120_000 });

const OK = reply.text('ok');
const button = (within, name) => within.getByRole('button', { name, exact: true });
const isOff = (within, name) => button(within, name).evaluate((each) => each.disabled);

describeWith('chromium', 'requests in the visualizer', (path) => {
  const open = pagesOf(path);

  it('keeps what was typed while a tool works, over scrubbing, and over a visit to another run', async () => {
    const server = await serve();
    const deploy = slowTool('deploy', { needsApproval: true });
    const question = { name: 'question', args: { questions: [{ question: 'Where?' }] } };
    const script = [reply.calls([{ name: 'deploy' }, { name: 'pay' }, question]), OK];
    const { outputs } = await start(server, script, { tools: [deploy.tool, pay], builtins: true });
    const page = await open(server.url);
    await card(page, 'pay').getByLabel('Data or reason').fill('too dear');
    await page.getByLabel('Where?').fill('eu');
    await press(card(page, 'deploy'), 'Approve');
    await deploy.started;
    await textOf(page, 'Outcome').toContain('Waiting for 2 answers, while other work goes on');

    await page.keyboard.press('Home');
    await textOf(page, 'Outcome').toContain('A request is waiting at the latest step.');
    await page.keyboard.press('End');
    await agent('other').run('go', { ...scriptedModel([reply.text('Elsewhere.')]).options, inspect: server.inspect });
    await page
      .getByLabel('Runs', { exact: true })
      .getByRole('button', { name: /^other/ })
      .click();
    await textOf(page, 'Outcome').toContain('Elsewhere.');
    await page
      .getByLabel('Runs', { exact: true })
      .getByRole('button', { name: /^worker/ })
      .click();

    await press(card(page, 'pay'), 'Refuse');
    await press(page, 'Answer');
    await card(page, 'Where?').waitFor({ state: 'detached' });
    deploy.release();
    expect(await outputs()).toEqual(['deploy ran', expect.stringContaining('too dear'), '["eu"]']);
  });

  it('takes an answer before the run has ever paused', async () => {
    const server = await serve();
    const slow = slowTool('slow');
    const { outputs } = await start(server, [callEach('slow', 'pay'), OK], { tools: [slow.tool, pay] });
    const page = await open(server.url);
    await press(page, 'Approve');
    await card(page, 'pay').waitFor({ state: 'detached' });
    slow.release();
    expect(await outputs()).toEqual(['slow ran', 'paid']);
  });

  it.each([
    ['plain ids', {}],
    ['redacted ids', { redact: (text) => text.replace(/\d/g, '#') }],
  ])("shows each of a working member's requests once in its lead's run, with %s", async (_, capture) => {
    const { url, inspect, waitFor } = await serve(capture);
    const [slow, deploy] = [slowTool('slow'), slowTool('deploy', { needsApproval: true })];
    const calls = [
      { name: 'slow' },
      { name: 'deploy' },
      ...['ann', 'bob'].map((to) => ({ name: 'pay', args: { to } })),
    ];
    const model = scriptedModel([reply.call('task', { agent: 'helper', prompt: 'Pay.' }), reply.calls(calls), OK, OK]);
    const toolkit = await createToolkit({ extraTools: [slow.tool, deploy.tool, pay] });
    const ending = agent('lead', { team: [agent('helper')] }).run('go', {
      ...model.options,
      toolkit,
      inspect,
      waitFor,
    });
    const page = await open(url);
    await textOf(page, 'Outcome').toMatch(/3 answers.*Asked by helper/s);
    await press(card(page, 'ann'), 'Approve');
    await card(page, 'bob').getByLabel('Data or reason').fill('not him');
    await textOf(page, 'Outcome').toContain('2 answers');

    // The member pauses, and its lead takes the requests over. Then it works again, and one of them is still open.
    slow.release();
    await textOf(page, 'Outcome').toMatch(/^pending\s+Waiting for 2 answers/);
    await press(card(page, 'deploy'), 'Approve');
    await deploy.started;
    await textOf(page, 'Outcome').toContain('Waiting for an answer, while other work goes on');
    await press(page, 'Refuse');
    await card(page, 'bob').waitFor({ state: 'detached' });
    deploy.release();
    await ending;
    const outputs = toolOutputs(model.requests[2].body.messages);
    expect(outputs).toEqual(['slow ran', 'deploy ran', 'paid', expect.stringContaining('not him')]);
  });

  it('shows and approves a list of 101 items, and the 104th call of a reply', async () => {
    const server = await serve();
    const ids = Array.from({ length: 101 }, (_, n) => `order-${n}`);
    const script = [
      reply.calls([...Array(103).fill({ name: 'add', args: { a: 1, b: 1 } }), { name: 'pay', args: { ids } }]),
      OK,
    ];
    const { outputs } = await start(server, script);
    const page = await open(server.url);
    await soon(() => card(page, 'pay').innerText()).toContain(JSON.stringify(ids));
    await press(page, 'Approve');
    expect((await outputs())[103]).toBe('paid');
  });

  it('toggles and wraps options, shows the header, and sends no reply that is empty or holds one twice', async () => {
    const server = await serve();
    const long = 'a region with a very long name '.repeat(8).trim();
    const questions = [
      { header: 'Regions', question: 'Where?', options: ['eu', 'us', 'us', long], multiple: true },
      { question: 'When?', options: ['now', 'later'] },
    ];
    const { outputs } = await start(server, [reply.call('question', { questions }), OK], { builtins: true });
    const page = await open(server.url);
    await textOf(page, 'Outcome').toMatch(/Regions\s+Where\?/);
    expect(await overflowing(page, '.standing, .requests, .request, .options')).toEqual([]);
    for (const option of ['us', 'eu', long, long, 'us', 'us']) await press(page, option);
    await page.getByLabel('Where?').fill('eu');
    await page.getByLabel('When?').fill('  ');
    expect(await isOff(page, 'Answer')).toBe(true);
    for (const option of ['now', 'later']) await press(page, option);
    expect(await page.getByLabel('Outcome').getByRole('button', { pressed: true }).allInnerTexts()).toEqual([
      'eu',
      'us',
      'later',
    ]);
    await press(page, 'Answer');
    expect(await outputs()).toEqual(['["eu, us","later"]']);
  });

  it("refuses a verifier's sign-off, and gives the next", async () => {
    const server = await serve();
    const verify = () => pending({ kind: 'signOff', prompt: 'Publish this?' });
    const spec = { completion: { verify, maxAttempts: 2 } };
    const { ending } = await start(server, [reply.text('Draft.'), reply.text('Final.')], { spec });
    const page = await open(server.url);
    await press(card(page, 'Draft.'), 'Refuse');
    await card(page, 'Final.').waitFor();
    expect(await button(page, 'Edit').count()).toBe(0);
    await press(page, 'Approve');
    expect(await ending).toMatchObject({ status: 'done', text: 'Final.', attempts: 2 });
  });

  it.each([
    ['no verifier', {}, /^done\s+Not checked\s+ok$/, 'standing unchecked'],
    ['a verifier', { completion: { verify: () => ({ ok: true }), maxAttempts: 1 } }, /^done\s+ok$/, 'standing done'],
  ])('shows whether the final reply of a run with %s was checked', async (_, spec, text, look) => {
    const server = await serve();
    await start(server, [OK], { spec });
    const page = await open(server.url);
    await textOf(page, 'Outcome').toMatch(text);
    expect(await page.getByLabel('Outcome').getAttribute('class')).toBe(look);
  });

  it('shows the request of a version 1 recording, with nothing to press', async () => {
    const page = await open((await serve()).url);
    const lines = readFileSync('test/fixtures/recordings/v1-team.jsonl', 'utf8').split('\n');
    await pick(page, `${lines.slice(0, lines.findIndex((line) => line.includes('"isWhole"')) + 1).join('\n')}\n`);
    await soon(() => card(page, 'pay').innerText()).toContain('pay {"to":"ann"}');
    expect(await card(page, 'pay').getByRole('button').count()).toBe(0);
  });

  const refund = defineTool({
    name: 'refund',
    description: 'Refunds.',
    inputSchema: z.object({ to: z.string(), cents: z.int().positive() }),
    needsApproval: true,
    run: ({ to, cents }) => `${cents} to ${to}`,
  });
  const REFUND = [reply.call('refund', { to: 'a\u202en\u{e0041}n', cents: 900 }), OK];

  it('runs edited arguments, and keeps an edit that is no JSON or that the tool refuses', async () => {
    const server = await serve();
    const { outputs } = await start(server, REFUND, { tools: [refund] });
    const page = await open(server.url);
    await press(page, 'Edit');
    const editor = page.getByLabel('Arguments as JSON');
    expect(await editor.evaluate((each) => each === document.activeElement)).toBe(true);
    const given = await editor.inputValue();
    expect(given).toContain('"a\\u202en\\udb40\\udc41n"');

    for (const [text, problem] of [
      ['{"cents": ', 'This is not JSON'],
      ['[1]', 'must be a JSON object'],
      ['{"cents": 12345678901234567891}', 'cannot be passed on exactly'],
    ]) {
      await editor.fill(text);
      await textOf(page, 'Outcome').toContain(problem);
      expect(await isOff(page, 'Approve edit')).toBe(true);
    }
    await editor.fill(given.replace('900', '-5'));
    await press(page, 'Approve edit');
    await textOf(page, 'Outcome').toMatch(/The edited arguments were not taken\..*cents/s);
    expect(await editor.inputValue()).toBe(given.replace('900', '-5'));
    await editor.fill(given.replace('900', '500'));
    await press(page, 'Approve edit');
    expect(await outputs()).toEqual([expect.stringContaining('500 to a\u202en\u{e0041}n')]);
  });

  it('says that a guardrail denied an edit, and still shows the edit', async () => {
    const server = await serve();
    const guardrails = [
      function small({ args }) {
        return args.cents > 1000 ? 'too much' : 'allow';
      },
    ];
    await start(server, REFUND, { tools: [refund], spec: { guardrails } });
    const page = await open(server.url);
    await press(page, 'Edit');
    await page.getByLabel('Arguments as JSON').fill('{"to":"ann","cents":5000}');
    await press(page, 'Approve edit');
    await textOf(page, 'Outcome').toMatch(
      /denied by small, so the call did not run: too much\s+\{"to":"ann","cents":5000\}/,
    );
    await press(page, 'Dismiss');
    await textOf(page, 'Outcome').not.toContain('denied');
  });

  it.each([
    ['redacted', { redact: (text, key) => (key === 'to' ? '***' : text) }, 'redacted, so they cannot be edited'],
    ['cut', { maxTextChars: 200 }, 'too large to be shown whole'],
  ])('offers no edit of a %s copy', async (_, capture, hint) => {
    const server = await serve(capture);
    await start(server, [payEach('x'.repeat(300))]);
    const page = await open(server.url);
    await textOf(page, 'Outcome').toContain(hint);
    expect(await card(page, 'pay').getByRole('button').allInnerTexts()).toEqual(['Approve', 'Refuse']);
  });
});
