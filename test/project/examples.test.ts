import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { tempFolder } from '../support/temp.js';
import { press } from '../visualizer/looking.js';
import { root, startScript } from './process.js';

const examples = readdirSync(join(root, 'examples')).filter((name) => name.endsWith('.ts'));

it.each(examples)('examples/%s runs offline and exits by itself', async (name) => {
  const { code, output } = await startScript(`examples/${name}`).ended;
  expect(code, output).toBe(0);
});

describe('the tutorial', () => {
  const tutorial = join(root, 'examples/tutorial');
  const shown = (name) => readFileSync(join(tutorial, 'output', `${name}.txt`), 'utf8');

  it.each([1, 2, 3, 4, 5, 6])('shows what step %i prints', async (step) => {
    const ended = await startScript(join(tutorial, `step-${step}.ts`)).ended;
    expect(ended).toEqual({ code: 0, output: shown(`step-${step}`) });
  });

  it('has two tests that pass', async () => {
    const { code, output } = await startScript(join(tutorial, 'support.test.ts')).ended;
    expect(output).toContain('pass 2');
    expect(code).toBe(0);
  });

  it('shows how the proof fails without the second rule, and prints a test that fits the file', async () => {
    const copy = tempFolder();
    cpSync(tutorial, copy, { recursive: true });
    writeFileSync(join(copy, 'package.json'), '{ "type": "module" }');
    symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
    const agent = join(copy, 'support.ts');
    writeFileSync(agent, readFileSync(agent, 'utf8').replace(/.*rule\.atMost.*/, ''));

    const { code, output } = await startScript(join(copy, 'support.test.ts')).ended;
    const words = (text) => text.replace(/\s+/g, ' ');
    expect(words(output)).toContain(words(shown('broken-proof')));
    expect(code).toBe(1);

    const [printed] = /it\("keeps.*?\n *\}\);\n *\}\);/s.exec(output);
    const tests = join(copy, 'support.test.ts');
    writeFileSync(tests, `${readFileSync(tests, 'utf8')}import { replay } from 'loopchart/testing';\n${printed}`);
    expect((await startScript(tests).ended).output).toMatch(/fail 2.*InvariantError|InvariantError.*fail 2/s);
    cpSync(join(tutorial, 'support.ts'), agent);
    expect((await startScript(tests).ended).output).toContain('pass 3');
  }, 120_000);

  it('reaches the server that the environment names, which here is scripted', async () => {
    const scripted = scriptedModel([reply.text('Which item broke?')]);
    const server = await scripted.listen();
    onTestFinished(() => server.close());
    const env = { OPENAI_BASE_URL: server.baseUrl, OPENAI_API_KEY: 'scripted-api-key' };
    const { output } = await startScript(join(tutorial, 'real.ts'), env).ended;
    expect(output).toContain('assistant: Which item broke?\nstatus: done');
    expect(scripted.requests[0].body.model).toBe('gpt-4o');
  });
});

describeWith('chromium', "the tutorial's visualizer", (path) => {
  const open = pagesOf(path);

  it('shows the denial, and finishes the run on Approve', { timeout: 90_000 }, async () => {
    let printed = '';
    startScript('examples/tutorial/watch.ts').child.stdout.on('data', (text) => (printed += text));
    const soon = () => expect.poll(() => printed, { timeout: 40_000 });
    await soon().toContain('approve the replacement');

    const page = await open(/http\S+/.exec(printed)[0]);
    await page.getByText('requires look_up').first().waitFor({ state: 'attached' });
    await press(page, 'Approve');
    await soon().toContain('tool: Sent a replacement for order A-17.');
    await soon().toContain('status: done');
  });
});
