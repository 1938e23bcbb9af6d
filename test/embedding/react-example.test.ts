import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startSite } from '../../examples/react/site.js';
import { refundScript } from '../../examples/server/model.js';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { clickOnSight } from '../support/click-on-sight.js';

const apiKey = 'key-that-stays-on-the-server';

async function serve(script = refundScript) {
  const model = scriptedModel(script);
  const { baseUrl, close } = await model.listen();
  const site = await startSite({ label: 'Scripted model', options: { baseUrl, model: 'scripted', apiKey } }, 0);
  onTestFinished(() => Promise.all([site.close(), close()]));
  return { model, url: site.url, closeModel: close };
}

it('proxies model requests alone, from its own origin, and never gives the key back', async () => {
  const { model, url, closeModel } = await serve([reply.httpError(401, `Bad key ${apiKey}`)]);
  const body = JSON.stringify({ model: 'costly', messages: [{ role: 'user', content: 'Hi.' }] });
  const post = (init?, path = 'chat/completions') =>
    fetch(`${url}api/model/${path}`, { method: 'POST', body, ...init });

  expect((await post({ headers: { origin: 'http://other.invalid' } })).status).toBe(403);
  expect((await post({}, 'files')).status).toBe(404);
  expect((await post({ body: '{' })).status).toBe(400);
  const refused = await post();
  expect([refused.status, (await refused.json()).error.message]).toEqual([401, 'Bad key [redacted]']);
  expect(model.requests).toMatchObject([
    { headers: { authorization: `Bearer ${apiKey}` }, body: { model: 'scripted' } },
  ]);
  await closeModel();
  expect((await post()).status).toBe(502);
});

describeWith('chromium', 'the React example', (path) => {
  const open = pagesOf(path);
  const click = (page, name) => page.getByRole('button', { name }).click();
  const reaches = (page, state) => page.locator(`[data-state="${state}"]`).waitFor();

  it.each([
    ['Approve', 'I refunded $24.00.', 1],
    ['Refuse', 'The refund did not go through.', 0],
  ])('keeps an approval over a reload, then takes %s', { timeout: 60_000 }, async (button, text, payments) => {
    const { model, url } = await serve();
    const page = await open(url);
    const paid = [];
    const traffic = [];
    page.on('console', (message) => message.text().startsWith('Paid') && paid.push(message.text()));
    page.on('response', (response) => traffic.push(response.text().catch(() => '')));

    await click(page, 'Send');
    await reaches(page, 'pending');
    await page.reload();
    await reaches(page, 'pending');
    expect([model.requests.length, paid.length]).toEqual([2, 0]);
    await click(page, button);
    await reaches(page, 'done');
    await page.reload();
    await reaches(page, 'done');

    expect(await page.locator('.assistant').last().textContent()).toBe(text);
    expect([model.requests.length, paid.length]).toEqual([3, payments]);
    expect((await Promise.all(traffic)).join()).not.toContain(apiKey);
  });

  it('pays one of two refunds on a double click', { timeout: 60_000 }, async () => {
    const refunds = ['1041', '1042'].map((order) => ({ name: 'refund', args: { order, cents: 2400 } }));
    const page = await open((await serve([reply.calls(refunds), reply.text('ok')])).url);
    const paid = [];
    page.on('console', (message) => message.text().startsWith('Paid') && paid.push(message.text()));
    await click(page, 'Send');
    await reaches(page, 'pending');

    const clicked = await clickOnSight(page, 'Approve', { count: 1 });
    await click(page.getByLabel('Approval').first(), 'Approve');
    await clicked();
    await click(page, 'Refuse');
    await reaches(page, 'done');
    expect(paid).toEqual(['Paid 2400 cents for order 1041.']);
  });

  it('cancels through the proxy, goes on with the conversation, and shows markup as text', async () => {
    const markup = '<img src=x onerror="alert(1)">';
    const { model, url } = await serve([reply.stall(), reply.text(markup)]);
    const page = await open(url);
    await click(page, 'Send');
    await expect.poll(() => model.requests.length, { timeout: 10_000 }).toBe(1);
    await click(page, 'Cancel');
    await reaches(page, 'incomplete');
    await vi.waitUntil(() => model.requests[0].signal.aborted, 10_000);

    await page.getByLabel('Message').fill('Try again.');
    await click(page, 'Send');
    await reaches(page, 'done');
    expect(await page.locator('.user').count()).toBe(2);
    expect(await page.locator('.assistant').textContent()).toBe(markup);
  });

  it('explains a saved run that is corrupt, and starts over on request', async () => {
    const page = await open((await serve()).url);
    await reaches(page, 'idle');
    await page.addInitScript(() => {
      sessionStorage.setItem('refund-desk.run', '{}');
      // React logs each error that a boundary catches.
      console.error = () => {};
    });
    await page.reload();
    expect(await page.getByRole('alert').textContent()).toContain('The checkpoint is corrupt');
    await click(page, 'start over');
    await reaches(page, 'idle');
  });
});
