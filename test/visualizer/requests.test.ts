import { agent, createToolkit } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callEach, setUp, tool, toolOutputs } from '../support/loop.js';
import { buttonsOf, pay, press, textOf } from './looking.js';
import { serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });

describeWith('chromium', 'answering in the visualizer', (path) => {
  const open = pagesOf(path);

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
    const filler = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`k${n}`, n]));
    const calls = reply.calls([
      { name: 'pay', args: { format: 'loopchart.checkpoint', to: 'mal\u202elory' } },
      { name: 'pay', args: { ...filler, to: 'mallory' } },
    ]);
    const config = { tools: [pay], options: { inspect, waitFor } };
    const ending = (await setUp([calls], config)).loop.run('go');
    const page = await open(url);
    await textOf(page, 'Outcome').toContain('"to":"mal\\u{202e}lory"');
    const buttons = await page.getByRole('button', { name: 'Approve' }).all();
    expect(await Promise.all(buttons.map((button) => button.evaluate((each) => each.disabled)))).toEqual([false, true]);
    await press(page, 'Cancel run');
    await ending;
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

  it("offers a member's request in its own run and in its lead's, and shows that the member went on", async () => {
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
    await buttonsOf(page).toContain('Approve');
    await press(page, 'lead pending');
    await textOf(page, 'Outcome').toContain('Asked by helper');
    await press(page, 'Approve');
    await ending;
    await textOf(page, 'Runs').toMatch(/lead\s+done\s+↳ helper\s+done/);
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

    await press(page.getByRole('group', { name: /^Request/ }).first(), 'Approve');
    await textOf(page, 'Outcome').not.toContain('ann');
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await press(page, 'Refuse');
    expect(toolOutputs((await first).result.messages).map((output) => output === 'paid')).toEqual([true, false]);
    await textOf(page, 'Outcome').toContain('cat');
    await press(page, 'Approve');
    await second;
  });
});
