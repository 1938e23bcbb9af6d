import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { recordingToHtml } from 'loopchart/node';
import { readTraces, reply } from 'loopchart/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { readRecording } from '../../src/inspect/recording.js';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callAdd, callEach, play } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { activeState, expectStory, overflowing, pay, pick, press, RECORDING, soon, textOf } from './looking.js';
import { playStory, serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });

describeWith('chromium', "the visualizer's recordings", (path) => {
  const open = pagesOf(path);

  it('records, saves, opens and exports, and keeps markup as text throughout', async () => {
    const folder = tempFolder();
    const record = join(folder, 'run.jsonl');
    const { url, inspect } = await serve({ record });
    await playStory(inspect);
    const page = await open(url);
    await expectStory(page);
    for (const [button, name] of [
      ['Export HTML', 'run.html'],
      ['Save recording', 'saved.jsonl'],
    ]) {
      await press(page, 'Export');
      const [download] = await Promise.all([page.waitForEvent('download'), press(page, button)]);
      await download.saveAs(join(folder, name));
    }
    const text = readFileSync(record, 'utf8');
    expect(readRecording(readFileSync(join(folder, 'saved.jsonl'), 'utf8'))).toEqual(readRecording(text));
    expect(readFileSync(join(folder, 'run.html'), 'utf8')).not.toContain(new URL(url).searchParams.get('token'));
    writeFileSync(join(folder, 'from-node.html'), recordingToHtml(text));
    for (const name of ['run.html', 'from-node.html'])
      await expectStory(await open(pathToFileURL(join(folder, name)).href, { offline: true }));

    const empty = await open((await serve()).url);
    await pick(empty, text.replace('\n', '\nnonsense\n'));
    await soon(() => empty.getByRole('alert').innerText()).toContain('Line 2');
    await pick(empty, text.slice(0, -20));
    await soon(() => empty.getByRole('alert').innerText()).toContain('cut short');
    await expectStory(empty);
  });

  it('saves all of a resumed run, and copies it as a test that Node runs', async () => {
    const { url, inspect } = await serve();
    const guardrails = [({ args }) => (args.a === 13 ? 'unlucky' : 'allow')];
    const script = [callAdd(13), callEach('pay'), reply.text('Paid.')];
    const { loop, outcome } = await play(script, { spec: { guardrails }, tools: [pay], options: { inspect } });
    await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }] });
    const page = await open(url, { permissions: ['clipboard-read', 'clipboard-write'] });
    await activeState(page).toBe('done');
    await press(page, 'Export');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Save recording')]);
    const [{ steps }] = readTraces(readFileSync(await download.path(), 'utf8'));
    expect(steps.flatMap(({ status }) => status ?? [])).toEqual(['pending', 'done']);

    await press(page, 'Export');
    await press(page, 'Copy as test');
    await soon(() => page.getByRole('dialog').getByRole('status').innerText()).toContain('on the clipboard');
    const source = await page.evaluate(() => navigator.clipboard.readText());
    expect(await page.getByLabel('Source of the test').inputValue()).toBe(source);

    // Inside the project, so that its name resolves.
    const folder = mkdtempSync('dist/copied-');
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'copied.test.ts'), source);
    const runWith = (spec) => {
      const tools = `['add', 'pay'].map((name) => ({ name, description: name, needsApproval: name === 'pay', run() {} }))`;
      const definition = `make('worker', { ${spec} uses: { tools: ${tools} } })`;
      writeFileSync(
        join(folder, 'agent.ts'),
        `import { agent as make } from 'loopchart'; export const agent = ${definition};`,
      );
      const env = { ...process.env, TSX_TSCONFIG_PATH: 'tsconfig.json' };
      return spawnSync(process.execPath, ['--import', 'tsx', join(folder, 'copied.test.ts')], {
        env,
        encoding: 'utf8',
      });
    };
    expect(runWith(`guardrails: [${String(guardrails[0])}],`)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('pass 1'),
    });
    expect(runWith('')).toMatchObject({ status: 1, stdout: expect.stringContaining('deep-equal') });
  });

  it('shows a test to copy by hand where there is no clipboard, and fits a narrow window', async () => {
    const page = await open((await serve()).url, { viewport: { width: 640, height: 700 } });
    await page.evaluate(() => Object.defineProperty(navigator, 'clipboard', { value: undefined }));
    await pick(page, RECORDING);
    await press(page, 'Export');
    expect(await overflowing(page, 'header, #export')).toEqual([]);
    await press(page, 'Copy as test');
    await soon(() => page.getByRole('dialog').getByRole('status').innerText()).toContain('Copy the selected test');
    const selected = ({ value, selectionStart, selectionEnd }) => value.slice(selectionStart, selectionEnd);
    expect(await page.getByLabel('Source of the test').evaluate(selected)).toContain('by: "noThirteen"');
    await page.keyboard.press('Escape');
    await soon(() => page.getByRole('dialog').count()).toBe(0);
  });

  it('shows the recording of version 1', async () => {
    await expectStory(await open((await serve({ replay: 'test/fixtures/recordings/v1.jsonl' })).url));
  });

  it.each([1, 2])(
    'shows the recording of version %i with a retry, a member, an approval and a job',
    async (version) => {
      const page = await open((await serve({ replay: `test/fixtures/recordings/v${version}-team.jsonl` })).url);
      await textOf(page, 'Runs').toMatch(/lead\s+done\s+↳ helper\s+done/);
      await press(page, 'lead done');
      await textOf(page, 'Timeline').toMatch(
        /5 \/ 10.*3 \/ 5.*1 min.*Busy; retry.*task helper.*pay.*job build.*passed/s,
      );
      await textOf(page, 'Transcript').toMatch(/Three\..*paid.*built 3 files.*Paid and built/s);
      while (!(await page.getByRole('group').filter({ hasText: 'pay {"to":"ann"}' }).count()))
        await press(page, 'Previous step');
      await activeState(page).toBe('pending');
    },
  );

  it('passes a run on to a hosted inspector only when asked', async () => {
    const script = `got = []; onmessage = (e) => got.push(e.data.type); opener.postMessage({ type: '@statelyai.connected' }, '*')`;
    const hosted = createServer((_, response) =>
      response.setHeader('content-type', 'text/html').end(`<script>${script}</script>`),
    );
    await once(hosted.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => hosted.close().closeAllConnections());
    const { url, inspect } = await serve({ hostedInspectorUrl: `http://127.0.0.1:${hosted.address().port}/` });
    await playStory(inspect);
    const page = await open(url);
    await activeState(page).toBe('done');
    expect(page.context().pages()).toHaveLength(1);
    await press(page, 'Export');
    const [popup] = await Promise.all([page.waitForEvent('popup'), press(page, 'Send to Stately')]);
    await soon(() => popup.evaluate('[...new Set(window.got)]')).toEqual(
      expect.arrayContaining(['@xstate.actor', '@xstate.event', '@xstate.snapshot']),
    );
  });

  it.each([
    ['"message":{"role":"tool"', '"other":{"role":"tool"'],
    ['"outcome":{', '"other":{'],
    [/"context":(?=.*"verifying")/, '"context":null,"other":'],
    [/"usage":(?=.*"total":)/, '"other":'],
  ])('shows a run up to an event that is damaged at %s', async (whole, damaged) => {
    const page = await open((await serve()).url);
    await pick(page, RECORDING.replace(whole, damaged));
    await textOf(page, 'Outcome').toMatch(/shown up to a damaged event, \w+:\d+/);
    await textOf(page, 'Transcript').toContain('Add.');
  });
});
