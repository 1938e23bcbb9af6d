import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { reply } from 'loopchart/testing';
import { expect, it, onTestFinished } from 'vitest';
import { bundleProgram } from '../support/bundle.js';
import { tempFolder } from '../support/temp.js';
import { reads, TASK } from './job.js';
import { windowedModel } from './server.js';

const PAGES = 500;

it('finishes 500 turns in 16,000 tokens, through SIGKILL during a summary and straight after one', {
  timeout: 600_000,
}, async () => {
  const program = await bundleProgram(new URL('job-process.ts', import.meta.url));
  onTestFinished(() => rmSync(dirname(program), { recursive: true }));
  const folder = tempFolder();
  let child;
  let answered = 0;
  const killedAt = [];
  const kill = () => {
    killedAt.push(model.calls.length - 1);
    child.kill('SIGKILL');
    return reply.stall();
  };
  const model = windowedModel({
    window: 16_000,
    summary: (index) => (index === 1 ? kill() : reply.text(`Summary ${index}.`)),
    turn: (_, prompt) => (prompt.includes('Summary 3.') && killedAt.length === 1 ? kill() : reads(PAGES)(answered++)),
  });
  const server = await model.listen();
  onTestFinished(() => server.close());
  const start = async (mode) => {
    child = spawn(process.execPath, [program, folder, server.baseUrl, mode], { stdio: ['ignore', 'pipe', 'inherit'] });
    const [printed, [, signal]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
    return signal ?? JSON.parse(printed);
  };

  expect(await start('run')).toBe('SIGKILL');
  expect(await start('resume')).toBe('SIGKILL');
  const ended = await start('resume');

  model.assertDone();
  const paid = model.calls.filter(({ kind }, at) => kind !== 'refused' && !killedAt.includes(at));
  const promptTokens = paid.reduce((sum, { tokens }) => sum + tokens, 0);
  expect(ended).toEqual({ status: 'done', turns: PAGES + 1, whole: PAGES, promptTokens });
  expect(readFileSync(join(folder, 'pages'), 'utf8').trim().split('\n').map(Number)).toEqual([...Array(PAGES).keys()]);
  // The window was learnt once, and each process began with the very request that the one before had lost.
  expect(model.of('refused')).toHaveLength(1);
  expect(killedAt.map((at) => model.calls[at].kind)).toEqual(['summary', 'turn']);
  for (const at of killedAt) expect(model.calls[at + 1].prompt).toBe(model.calls[at].prompt);
  expect(model.calls.every(({ prompt }) => prompt.includes(TASK))).toBe(true);
});
