// The real useChat, in a real browser. The model is scripted.
import { expect, it, onTestFinished } from 'vitest';
import { scriptedProvider } from '../../examples/use-chat/model.js';
import { startSite } from '../../examples/use-chat/site.js';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { clickOnSight } from '../support/click-on-sight.js';
import { deferred } from '../support/loop.js';

describeWith('chromium', 'the useChat example', (path) => {
  const open = pagesOf(path);

  /** The story halts at its barge, until the gate opens. */
  async function visit(suggestion) {
    const gate = deferred();
    const words = [];
    const site = await startSite(
      scriptedProvider((word) => words.push(word) && word.startsWith('barge') && gate.promise),
      0,
    );
    onTestFinished(() => site.close());
    const page = await open(site.url);
    const click = (name) => page.getByRole('button', { name, exact: true }).click();
    const reaches = (state) => page.locator(`.assistant[data-state="${state}"]`).waitFor();
    await click(suggestion);
    return { page, click, reaches, gate, words, said: () => page.locator('.assistant > p').allTextContents() };
  }

  it('waits for an approval, also over a reload', async () => {
    const { page, click, reaches, said } = await visit('Refund my teapot');
    await reaches('pending');
    await page.reload();
    expect(await page.locator('.call').textContent()).toContain('needs your approval{"order":"1042","cents":2400}');
    await click('Approve');
    await reaches('done');
    expect(await page.locator('.call').getAttribute('data-state')).toBe('output-available');
    expect((await said()).slice(1)).toEqual(['I refunded $24.00.', 'Verified']);
  }, 90_000);

  it('takes no click on a button that has just appeared', async () => {
    const { page, click, reaches, said } = await visit('Give me a discount');
    const clicked = await clickOnSight(page, 'Refuse');
    await click('Refund my teapot');
    await clicked();
    await reaches('pending');
    await click('Approve');
    await expect.poll(said, { timeout: 30_000 }).toContain('I refunded $24.00.');
  }, 90_000);

  it('goes on with a reply after a reload in mid-stream', async () => {
    const { page, reaches, gate, words, said } = await visit('Tell me its story');
    await page.getByText('two rivers').waitFor();
    await page.reload();
    await page.getByText('two rivers').waitFor();
    await reaches('running');
    gate.resolve();
    await reaches('done');
    expect(await said()).toEqual([words.join(''), 'Verified']);
    expect(await page.locator('.user').allTextContents()).toEqual(['Tell me its story']);
  }, 90_000);

  it('stops a run, and goes on with the chat', async () => {
    const { page, click, reaches, gate, said } = await visit('Tell me its story');
    await page.getByText('two rivers').waitFor();
    await click('Stop');
    await reaches('incomplete');
    gate.resolve();
    await page.reload();
    await reaches('incomplete');
    expect(await said()).toEqual([
      expect.stringMatching(/two rivers by $/),
      expect.stringMatching(/^Not finished: .*cancel/),
    ]);
    await click('Refund my teapot');
    await reaches('pending');
  }, 90_000);

  it('shows failed verdicts, and no success', async () => {
    const { page, reaches, said } = await visit('Give me a discount');
    await reaches('incomplete');
    await page.locator('main[data-status="error"]').waitFor();
    const rejected = [expect.stringContaining('90%'), 'Rejected: Support may not offer a discount.'];
    expect(await said()).toEqual([...rejected, ...rejected, expect.stringMatching(/^Not finished: /)]);
  }, 90_000);
});
