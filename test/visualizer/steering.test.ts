import { agent, createToolkit, memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { carryOut } from '../../src/node/visualizer/commands.js';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callEach } from '../support/loop.js';
import { payEach, slowTool, start } from './acting.js';
import { press, soon, textOf } from './looking.js';
import { serve } from './stage.js';

vi.setConfig({ testTimeout: 120_000 });

const OK = reply.text('ok');
const field = (page) => page.getByLabel('Message to the run');
const said = (messages) => messages.filter(({ role }) => role === 'user').map(({ content }) => content);

it('gives back a message that came after the run had ended', async () => {
  const refusal = await carryOut({ type: 'message', sessionId: 'gone', prompt: 'Stop.' }, () => undefined);
  expect(refusal).toBe('The run cannot take that: it has moved on. Your message was: Stop.');
});

describeWith('chromium', 'steering in the visualizer', (path) => {
  const open = pagesOf(path);

  it('sends a message while a tool works, and keeps one that the ending overtook', async () => {
    const server = await serve();
    const slow = slowTool('slow');
    const { ending } = await start(server, [callEach('slow'), OK], { tools: [slow.tool] });
    const page = await open(server.url);
    await field(page).fill('Stop,');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('wrong order.');
    await page.keyboard.press('Enter');
    await textOf(page, 'Outcome').toContain('The model has yet to read a message.');
    await page.keyboard.type('And another');
    slow.release();
    expect(said((await ending).result.messages)).toEqual(['go', 'Stop,\nwrong order.']);
    await textOf(page, 'Outcome').toContain('this message was not sent');
    expect(await field(page).inputValue()).toBe('And another');
  });

  it('warns that a message withdraws the open requests, and then does so', async () => {
    const server = await serve();
    const { outputs } = await start(server, [payEach('ann'), OK]);
    const page = await open(server.url);
    await field(page).fill('Pay nobody.');
    await textOf(page, 'Outcome').toContain('withdraws the open requests');
    await press(page, 'Send');
    expect(await outputs()).toEqual([expect.stringContaining('the user sent a new message first')]);
  });

  it("steers a thread's run through the thread, which screens the message and tells its watchers", async () => {
    const { url, inspect } = await serve();
    const slow = slowTool('slow');
    const toolkit = await createToolkit({ extraTools: [slow.tool] });
    const inputGuardrails = [(prompt, { context }) => (prompt.includes(context.banned) ? 'no secrets' : 'allow')];
    const { options } = scriptedModel([callEach('slow'), OK]);
    const thread = agent('support', { inputGuardrails }).thread('t', {
      ...options,
      toolkit,
      inspect,
      store: memoryStore(),
    });
    const ending = thread.send('go', { context: { banned: 'hunter2' } });
    const page = await open(url);
    await field(page).fill('It is hunter2.');
    await press(page, 'Send');
    await soon(() => page.getByRole('alert').innerText()).toMatch(/no secrets.*Your message was: It is hunter2\./);
    await field(page).fill('Be brief.');
    await press(page, 'Send');
    await textOf(page, 'Outcome').toContain('has yet to read');
    slow.release();
    expect(said((await ending).result.messages)).toEqual(['go', 'Be brief.']);

    const prompts = [];
    for await (const { event } of thread.watch()) {
      if (event.type === 'message') prompts.push(event.prompt);
      if (event.type === 'outcome') break;
    }
    expect(prompts).toEqual(['go', 'Be brief.']);
  });
});
