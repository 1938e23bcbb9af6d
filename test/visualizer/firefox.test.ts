import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { recordingToHtml } from 'loopchart/node';
import { expect, it } from 'vitest';
import { describeWith } from '../live/services.js';
import { openInFirefox } from '../support/firefox.js';
import { tempFolder } from '../support/temp.js';
import { soon } from './looking.js';

describeWith('firefox', 'an exported page in Firefox', (path) => {
  it('shows its run, and makes a test of it', { timeout: 180_000 }, async () => {
    const file = join(tempFolder(), 'run.html');
    writeFileSync(file, recordingToHtml(readFileSync('test/fixtures/recordings/v1.jsonl', 'utf8')));
    const { evaluate, errors } = await openInFirefox(path, pathToFileURL(file).href);
    const read = (selector, field) => soon(() => evaluate(`document.querySelector('${selector}')?.${field}`));

    await read('[aria-label=Timeline]', 'innerText').toMatch(/denied by noThirteen.*count again.*passed/s);
    await read('.state.active', 'dataset.state').toBe('done');
    await read('.state.active', 'getBoundingClientRect().width').toBeGreaterThan(20);
    await evaluate(`document.querySelector('[popovertarget]').click()`);
    await read('#export', `matches(':popover-open')`).toBe(true);
    await evaluate(`document.querySelector('[aria-label="Copy as test"]').click()`);
    await read('dialog[open] textarea', 'value').toContain('by: "noThirteen"');
    expect([await evaluate('document.title'), errors]).toEqual(['loopchart', []]);
  });
});
