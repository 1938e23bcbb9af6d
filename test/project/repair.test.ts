import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agent, createToolkit } from 'loopchart';
import { workspaceTools } from 'loopchart/node';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { guardrailsFor, PROJECT, verifierFor } from '../../examples/repair/policy.js';
import { describeWith } from '../live/services.js';
import { start, startScript } from './process.js';

const npmStart = (env?: NodeJS.ProcessEnv) => start('npm', ['start', '--no-update-notifier'], env).ended;

function expectFolderRemoved(output: string) {
  const folder = /folder {2}(.+)/.exec(output)?.[1];
  expect(folder).toContain('loopchart-repair-');
  expect(existsSync(folder ?? '')).toBe(false);
}

describe('npm start', () => {
  it('shows a rule at work, a denial, a false claim caught and a verified finish, with the scripted model', async () => {
    const { code, output } = await npmStart();
    const story = [
      'model  scripted',
      'idle → running.ready',
      'denied  edit "src/median.js"',
      'The rule "reproduceFirst" does not allow edit',
      'rule  reproduceFirst: unreproduced → reproduced',
      'denied  edit "test/median.test.js"',
      'answer  Done.',
      'rejected',
      'FAIL median of 4, 1, 3, 2',
      'verifying → retry',
      'verified',
      'verifying → done',
      'outcome  done, attempts: 2, turns: 8',
    ];
    expect(output).toMatch(new RegExp(story.join('.*'), 's'));
    expect(code).toBe(0);
    expectFolderRemoved(output);
  });

  it('on a terminal, serves the visualizer with its run until Ctrl-C', async () => {
    const { child, ended } = start('script', ['-qec', 'npm start --no-update-notifier', '/dev/null'], {
      NO_COLOR: '1',
    });
    let screen = '';
    child.stdout.on('data', (text) => (screen += text));
    await expect.poll(() => screen, { timeout: 25_000 }).toContain('Ctrl-C ends this');
    const url = /http:\/\/127\S+token=[\w-]+/.exec(screen)?.[0];
    let frames = '';
    new WebSocket(url.replace('http', 'ws').replace('/?', '/watch?')).on(
      'message',
      (data: Buffer) => (frames += data.toString()),
    );
    await expect.poll(() => frames, { timeout: 25_000 }).toContain('"agent":"repairer"');
    child.stdin.write('\x03');
    expectFolderRemoved((await ended).output.replaceAll('\r', ''));
  });

  it('asks for OPENAI_MODEL when only a server is named', async () => {
    const model = scriptedModel([]);
    const server = await model.listen();
    onTestFinished(() => server.close());
    const { code, output } = await npmStart({ OPENAI_BASE_URL: server.baseUrl });
    expect(output).toContain('Set OPENAI_MODEL');
    expect(code).toBe(2);
    expect(model.requests).toEqual([]);
  });

  it('ends as cancelled on Ctrl-C, and cleans up', async () => {
    const server = await scriptedModel(() => {
      demo.child.kill('SIGINT');
      return reply.stall();
    }).listen();
    onTestFinished(() => server.close());
    const demo = startScript('examples/repair/main.ts', { OPENAI_BASE_URL: server.baseUrl, OPENAI_MODEL: 'scripted' });
    const { code, output } = await demo.ended;
    expect(output).toContain('outcome  incomplete (cancelled)');
    expect(code).toBe(130);
    expectFolderRemoved(output);
  });
});

describeWith('llama-server', 'npm start with a real model server', (baseUrl) => {
  it('ends in a named stop, since the model is untrained', async () => {
    const { code, output } = await npmStart({ OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: 'tiny' });
    expect(output).toContain('model  tiny');
    expect(output).toMatch(/outcome {2}incomplete \((completion|maxTurns)\).*\n +\S/);
    expect(code).toBe(1);
    expectFolderRemoved(output);
  }, 120_000);
});

describe("the demo's policy", () => {
  async function attempt(name: string, args: Record<string, unknown>, prepare?: (root: string) => void) {
    const root = mkdtempSync(join(tmpdir(), 'loopchart-policy-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    cpSync(PROJECT, root, { recursive: true });
    prepare?.(root);
    const model = scriptedModel([reply.call(name, args), reply.text('Done.')]);
    const toolkit = await createToolkit({ extraTools: workspaceTools({ root }) });
    const completion = prepare && { verify: verifierFor(root), maxAttempts: 1 };
    return agent('repairer', { guardrails: guardrailsFor(root), completion })
      .loop(model.options, toolkit)
      .run('Repair it.');
  }

  it.each([
    ['write', { path: './test/median.test.js', content: '' }],
    ['write', { path: 'src/../test/median.test.js', content: '' }],
    ['write', { path: 'src/median.js/../../test/median.test.js', content: '' }],
    ['write', { path: '.npmrc', content: '' }],
    ['edit', { path: 'package.json', oldString: 'node test/median.test.js', newString: 'true' }],
    ['bash', { command: 'echo > test/median.test.js' }],
    ['bash', { command: 'npm test; echo > test/median.test.js' }],
  ])('denies %s %j', async (name, args) => {
    const { result } = await attempt(name, args);
    expect(result?.messages.find(({ role }) => role === 'tool')?.content).toMatch(/^denied: (the )?only/);
  });

  it('allows any spelling of the source file', async () => {
    const { result } = await attempt('write', { path: './test/../src/median.js', content: '' });
    expect(result?.toolCalls).toMatchObject([{ name: 'write', isError: false }]);
  });

  it('rejects tests that pass because they were changed', async () => {
    const emptyTheTest = (root: string) => writeFileSync(join(root, 'test/median.test.js'), '');
    const outcome = await attempt('read', { path: 'src/median.js' }, emptyTheTest);
    expect(outcome.stoppedBy).toContain('test/median.test.js was changed');
  });
});
