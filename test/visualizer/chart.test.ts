import { memoryStore, rule } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callEach, setUp, tool } from '../support/loop.js';
import { activeState, press, soon, textOf } from './looking.js';
import { serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });

describeWith('chromium', "the visualizer's chart", (path) => {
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
});
