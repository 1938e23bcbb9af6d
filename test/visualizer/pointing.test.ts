import { pending } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { clickOnSight } from '../support/click-on-sight.js';
import { deferred, tool } from '../support/loop.js';
import { card, payEach, slowTool, start } from './acting.js';
import { pay, press, soon } from './looking.js';
import { serve } from './stage.js';

vi.setConfig({ testTimeout: 120_000 });

const OK = reply.text('ok');
const REFUSED = expect.stringContaining('refused');
const settled = (within, name) => within.getByRole('button', { name, exact: true }).first().click({ trial: true });

describeWith('chromium', 'clicks and keys in the visualizer', (path) => {
  const open = pagesOf(path);

  it('lets no card that slides up take a click, as the one above is answered elsewhere', async () => {
    const server = await serve();
    const elsewhere = deferred();
    const waitFor = (request, ctx) =>
      request.call.args.to === 'ann' ? elsewhere.promise : server.waitFor(request, ctx);
    const { outputs } = await start({ ...server, waitFor }, [payEach('ann', 'bob'), OK]);
    const page = await open(server.url);
    await settled(card(page, 'bob'), 'Approve');
    const clicked = await clickOnSight(page, 'Approve');
    elsewhere.resolve({ ok: true });
    await clicked();
    await press(page, 'Refuse');
    expect(await outputs()).toEqual(['paid', REFUSED]);
  });

  it('lets no card that slides up take a click, as the one above expires', async () => {
    const server = await serve();
    const page = await open(server.url);
    // A run closes an expired request once its other calls have finished.
    const slow = slowTool('slow');
    const login = tool('login', () => pending({ kind: 'login', prompt: 'Sign in', expiresAt: Date.now() }));
    const script = [reply.calls([{ name: 'login' }, { name: 'pay', args: { to: 'bob' } }, { name: 'slow' }]), OK];
    const { outputs } = await start(server, script, { tools: [login, pay, slow.tool] });
    await card(page, 'Expires').waitFor();
    await settled(card(page, 'bob'), 'Approve');
    const clicked = await clickOnSight(page, 'Approve');
    slow.release();
    await clicked();
    await press(card(page, 'bob'), 'Refuse');
    expect(await outputs()).toEqual([expect.stringContaining('expired'), REFUSED, 'slow ran']);
  });

  it.each(['Approve', 'Cancel run'])('takes no click on %s as a run comes into view', async (name) => {
    const server = await serve();
    const page = await open(server.url);
    const clicked = await clickOnSight(page, name);
    const { outputs } = await start(server, [payEach('ann'), OK]);
    await clicked();
    await press(page, 'Refuse');
    expect(await outputs()).toEqual([REFUSED]);
  });

  it.each(['Approve', 'Cancel run'])('takes no click on %s as two waiting runs are reloaded', async (name) => {
    const server = await serve();
    const runs = [await start(server, [payEach('ann'), OK]), await start(server, [payEach('bob'), OK])];
    const page = await open(server.url);
    await page.addInitScript((name) => {
      const pressed = new WeakSet();
      new MutationObserver(() => {
        for (const button of document.querySelectorAll('button')) {
          if (button.textContent !== name || pressed.has(button)) continue;
          pressed.add(button);
          button.click();
        }
      }).observe(document, { childList: true, subtree: true });
    }, name);
    await page.reload();
    const tabs = page.getByLabel('Runs', { exact: true }).getByRole('button', { name: /^worker.*pending/ });
    for (const count of [2, 1]) {
      await soon(() => tabs.count()).toBe(count);
      await tabs.first().click();
      await press(page, 'Refuse');
    }
    expect(await Promise.all(runs.map(({ outputs }) => outputs()))).toEqual([[REFUSED], [REFUSED]]);
  });

  it('leads the keyboard from one request to the next, and lets a held key approve only one', async () => {
    const server = await serve();
    const { outputs } = await start(server, [payEach('ann', 'bob', 'cat'), payEach('dan'), OK]);
    const page = await open(server.url);
    const focused = () =>
      soon(() => page.evaluate(() => document.activeElement.matches('.request') && document.activeElement.innerText));
    const tabTo = async (name, tabs) => {
      for (let count = 0; count < tabs; count++) await page.keyboard.press('Tab');
      await soon(() =>
        page.evaluate(() => !document.activeElement.ariaDisabled && document.activeElement.innerText),
      ).toBe(name);
    };
    await card(page, 'cat').waitFor();
    await page.keyboard.press('a');
    await focused().toContain('ann');
    await tabTo('Approve', 2);
    await page.keyboard.down('Enter');
    await focused().toContain('bob');
    await settled(card(page, 'bob'), 'Approve');
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await tabTo('Refuse', 3);
    await page.keyboard.press('Enter');

    for (const next of ['cat', 'dan']) {
      await focused().toContain(next);
      await tabTo('Approve', 2);
      await page.keyboard.press('Space');
    }
    expect(await outputs()).toEqual(['paid', REFUSED, 'paid', 'paid']);
  });
});
