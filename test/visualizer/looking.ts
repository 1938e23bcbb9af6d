import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { tool } from '../support/loop.js';
import { MARKUP } from './stage.js';

export const soon = (read) => expect.poll(read, { timeout: 30_000 });
export const textOf = (page, label) => soon(() => page.getByLabel(label, { exact: true }).innerText());
export const activeState = (page) => soon(() => page.locator('.state.active').last().getAttribute('data-state'));

/** The page takes no click on a button that moves at that very moment. As a person would, this then clicks again. */
export async function press(scope, name) {
  const button = scope.getByRole('button', { name, exact: true });
  const page = button.page();
  do {
    await button.waitFor();
    await page.evaluate(() => {
      window.wasTaken = false;
      const note = ({ target }) => (window.wasTaken = target.closest('button')?.ariaDisabled === null);
      addEventListener('click', note, { capture: true, once: true });
    });
    await button.click();
  } while (!(await page.evaluate('window.wasTaken')));
}

export const pick = (page, content) =>
  page
    .locator('input[type=file]')
    .setInputFiles({ name: 'a.jsonl', mimeType: 'text/plain', buffer: Buffer.from(content) });
export const buttonsOf = (page) => soon(() => page.getByLabel('Outcome').getByRole('button').allInnerTexts());
export const overflowing = (page, selector) =>
  page
    .locator(selector)
    .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className));
export const pay = tool('pay', () => 'paid', { needsApproval: true });
export const RECORDING = readFileSync('test/fixtures/recordings/v1.jsonl', 'utf8');

export async function expectStory(page) {
  await activeState(page).toBe('done');
  await textOf(page, 'Timeline').toMatch(
    /8 \/ 100.*Attempt 1.*denied by noThirteen: unlucky.*failed: count again.*Attempt 2.*passed/s,
  );
  await textOf(page, 'Transcript').toContain(MARKUP);
  expect([await page.title(), await page.locator('img').count()]).toEqual(['loopchart', 0]);
}
