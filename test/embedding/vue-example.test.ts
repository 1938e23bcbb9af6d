import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { clickOnSight } from '../support/click-on-sight.js';

describeWith('chromium', 'the Vue example', (path) => {
  const open = pagesOf(path);

  it('takes no click as a request appears, keeps it across a reload, and pays once', async () => {
    const server = spawn(process.execPath, ['--import', 'tsx', 'examples/vue/serve.ts'], {
      env: { ...process.env, PORT: '0' },
    });
    onTestFinished(() => void server.kill());
    const [line] = await once(server.stdout, 'data');
    const page = await open(/http\S+/.exec(line)[0]);
    const paid = [];
    page.on('console', (message) => message.text() === 'Paid.' && paid.push(message));

    const clicked = await clickOnSight(page, 'Refuse');
    await page.getByRole('button', { name: 'Refund my teapot' }).click();
    await clicked();
    await page.reload();
    await page.getByRole('button', { name: 'Approve' }).click();
    await page.getByText('Refunded 2400 cents.').waitFor();
    await page.reload();
    await page.getByText('Refunded 2400 cents.').waitFor();
    expect(paid).toHaveLength(1);
  }, 90_000);
});
