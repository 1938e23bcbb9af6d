import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { press } from '../visualizer/looking.js';
import { installCommand } from './build.js';
import { checkout, KEY, project, until } from './command.js';

const { main } = await installCommand(['@modelcontextprotocol/client']);
const bash = (command: string) => ({ name: 'bash', args: { command } });
const ran = (command: string) => reply.calls([bash(command)]);

describe('without a terminal', () => {
  it('stops as pending, and the printed line resumes from anywhere with every setting, once', async () => {
    const script = [
      ran('echo x >> a'),
      reply.call('edit', { path: 'a', oldString: 'x', newString: 'y' }),
      reply.text('Done.'),
    ];
    const { run, shell, read, home, baseUrl, model, toolResults } = await project(main, script);
    const env = { LOOPCHART_STATE_DIR: join(home, "it's $HOME; `a` b") };
    const flags = ['--verify', 'echo v >> checks', '--deny', 'edit', '--model', 'kept', '--base-url', baseUrl];
    const paused = await run(['run', 'Append\nto a', ...flags], { env });
    expect([paused.code, paused.stdout, read('a')]).toEqual([4, '', undefined]);
    expect(paused.stderr).toContain('│ command: echo x >> a');
    expect((await run(['runs'], { env })).stdout).toMatch(
      new RegExp(`\n${paused.id} +pending .*project +Append to a\n`),
    );

    const line = /loopchart resume .* --approve/.exec(paused.stderr)?.[0] ?? '';
    const elsewhere = { cwd: home, env: { OPENAI_BASE_URL: (await project(main)).baseUrl } };
    expect(await shell(line, elsewhere)).toMatchObject({ code: 0, stdout: 'Done.\n' });
    expect(await shell(line, elsewhere)).toMatchObject({ code: 0, stderr: expect.stringContaining('has ended') });
    expect([read('a'), read('checks'), toolResults()[1]]).toEqual([
      'x\n',
      'v\n',
      'denied: the user has forbidden edit',
    ]);
    expect(model.requests.at(-1)).toMatchObject({
      body: { model: 'kept' },
      headers: { authorization: `Bearer ${KEY}` },
    });
    model.assertDone();
  });

  it('answers requests one by one, and never takes an answer for an approval', async () => {
    const question = { name: 'question', args: { questions: [{ question: 'Which port?' }] } };
    const script = [reply.calls([bash('touch a'), bash('touch b'), question]), reply.text('Done.')];
    const { run, read, toolResults } = await project(main, script);
    const { id, stdout } = await run(['run', 'Go', '--json']);
    expect((await run(['resume', id, '--answer', '8080'])).code).toBe(4);
    expect((await run(['resume', id, '--answer', 'no'])).code).toBe(2);
    expect((await run(['resume', id, '--approve', '--request', JSON.parse(stdout).requests[1].id])).code).toBe(4);
    expect((await run(['resume', id, '--refuse', '--reason', 'not that'])).code).toBe(0);
    expect([read('a'), read('b')]).toEqual([undefined, '']);
    expect(toolResults()).toEqual([expect.stringContaining('refused: not that'), expect.any(String), '8080']);
  });

  it('approves and asks no more with --yes', async () => {
    const { run, read } = await project(main, [ran('touch a'), ran('touch b'), reply.text('Done.')]);
    const { id } = await run(['run', 'Go']);
    expect([(await run(['resume', id, '--yes'])).code, read('a'), read('b')]).toEqual([0, '', '']);
  });

  it('approves with --yes beside an --answer', async () => {
    const question = { name: 'question', args: { questions: [{ question: 'Which port?' }] } };
    const { run, read, toolResults } = await project(main, [
      reply.calls([bash('touch a'), question]),
      reply.text('Done.'),
    ]);
    const { id } = await run(['run', 'Go']);
    const { code } = await run(['resume', id, '--yes', '--answer', '8080']);
    expect([code, read('a'), toolResults()[1]]).toEqual([0, '', '8080']);
  });

  it("keeps another server's key from the run's server", async () => {
    const { run, model } = await project(main, [ran('true')]);
    const { id } = await run(['run', 'Go']);
    const env = { OPENAI_BASE_URL: (await project(main)).baseUrl, OPENAI_API_KEY: 'the-other-key-1' };
    const { code, stderr } = await run(['resume', id, '--approve'], { env });
    expect([code, stderr, model.requests.length]).toEqual([2, expect.stringContaining('now names another server'), 1]);
  });

  it('does not call a finished run verified by a check that its agent has gained since', async () => {
    const { run, folder } = await project(main, [reply.text('Done.')], {
      'a.mjs': "export default { name: 'a', spec: {} };",
    });
    const { id } = await run(['run', 'Go', '--agent', 'a.mjs']);
    const completion = '{ verify: () => ({ ok: false }), maxAttempts: 1 }';
    writeFileSync(join(folder, 'a.mjs'), `export default { name: 'a', spec: { completion: ${completion} } };`);
    expect(await run(['resume', id])).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/verif/i) });
  });

  it('leaves a run as it is while its folder or settings cannot be used', async () => {
    const { run, home, folder, state } = await project(main, [ran('true'), reply.text('Done.')]);
    const { id } = await run(['run', 'Go']);
    const resume = () => run(['resume', id, '--approve'], { cwd: home });
    const file = join(state, 'settings', `${id}.json`);
    const saved = readFileSync(file, 'utf8');
    writeFileSync(file, saved.replace('"version": 2', '"version": 3'));
    expect(await resume()).toMatchObject({ code: 1, stderr: expect.stringContaining('upgrade loopchart') });
    expect(JSON.parse((await run(['runs', '--json'])).stdout)).toMatchObject([{ runId: id, status: 'pending' }]);
    writeFileSync(file, saved);
    renameSync(folder, `${folder}2`);
    expect(await resume()).toMatchObject({ code: 1, stderr: expect.stringContaining('is gone') });
    renameSync(`${folder}2`, folder);
    expect(await resume()).toMatchObject({ code: 0, stdout: 'Done.\n' });
  });
});

describe('a run that was stopped', () => {
  it('goes on after the server has failed', async () => {
    const { run, read } = await project(main, [
      ran('echo x >> a'),
      reply.httpError(401, 'Bad key'),
      reply.text('Done.'),
    ]);
    const { code, stderr, id } = await run(['run', 'Go', '-y']);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Bad key[^]*loopchart resume/)]);
    expect([(await run(['resume', id])).stdout, read('a')]).toEqual(['Done.\n', 'x\n']);
  });

  it.each([
    ['SIGINT', 3, 'incomplete'],
    ['SIGKILL', null, 'running'],
  ] as const)('goes on after %s, and does not repeat the command that it cut off', async (signal, exitCode, status) => {
    const { start, run, read, toolResults } = await project(main, [ran('echo $$ >> a; sleep 30'), reply.text('Done.')]);
    const { child, ended } = start(['run', 'Go', '--yes']);
    await until(() => read('a'));
    const pid = Number(read('a'));
    child.kill(signal);
    const { code, id } = await ended;
    expect(code).toBe(exitCode);
    await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
    expect(JSON.parse((await run(['runs', '--json'])).stdout)).toMatchObject([{ status }]);
    expect((await run(['resume', id])).stdout).toBe('Done.\n');
    expect([read('a'), toolResults()]).toEqual([`${pid}\n`, [expect.stringContaining('interrupted')]]);
  });

  it('quits at once on a second Ctrl-C, however stuck it is', async () => {
    const stuck = `const verify = (_, { signal }) => new Promise(() => { console.log('judging'); setInterval(() => {}, 1000); signal.onabort = () => { for (;;); }; });
      export default { name: 'stuck', spec: { completion: { verify, maxAttempts: 1 } } };`;
    const { start } = await project(main, [reply.text('Done.')], { 'agent.mjs': stuck });
    const { child, shows, ended } = start(['run', 'Go', '--agent', 'agent.mjs']);
    await shows('judging');
    child.kill('SIGINT');
    await shows('Stopping');
    child.kill('SIGINT');
    expect((await ended).signal).toBe('SIGINT');
  });
});

describe('at a terminal', () => {
  it('asks for parallel calls one at a time, and shows each command whole', async () => {
    const sly = `touch b #${'x'.repeat(300)}\r\x1b[2Kls\u202E\nls`;
    const { atTerminal, read, toolResults } = await project(main, [
      reply.calls([bash('touch a'), bash(sly)]),
      reply.text('Done.'),
    ]);
    const { shows, type, seen, ended } = atTerminal('loopchart run Go');
    await shows('[y/N]');
    expect(seen.stdout.split('Allow this call')).toHaveLength(2);
    type('perhaps\r');
    await shows('Type y to allow');
    type('y\r');
    await shows(`│ command:\r\n  │ │ touch b #${'x'.repeat(300)}\\r\\u{1b}[2Kls\\u{202e}\r\n  │ │ ls\r\n`);
    type('n too long\r');
    expect([(await ended).code, read('a'), read('b')]).toEqual([0, '', undefined]);
    expect(toolResults()[1]).toContain('refused: too long');
  });

  it('takes nothing that was typed before the prompt for an answer', async () => {
    let release = () => {};
    const typed = new Promise<void>((resolve) => (release = resolve));
    const script = (_: unknown, index: number) =>
      index === 0 ? typed.then(() => ran('touch a')) : reply.text('Done.');
    const { atTerminal, read } = await project(main, script);
    const { shows, type, ended } = atTerminal('loopchart run Go');
    await shows('Run ');
    type('yes');
    await shows('yes');
    release();
    await shows('[y/N]');
    type('\r');
    expect([(await ended).code, read('a')]).toEqual([0, undefined]);
  });

  it.each([
    ['Ctrl-C', '\x03'],
    ['Ctrl-D', '\x04'],
  ])('stops on %s at a prompt, which can be answered later', async (_, key) => {
    const { atTerminal, run, read } = await project(main, [ran('touch a'), reply.text('Done.')]);
    const { shows, type, ended } = atTerminal('loopchart run Go');
    await shows('[y/N]');
    type(key);
    const { code, id, stdout } = await ended;
    expect([code, stdout, read('a')]).toEqual([3, expect.stringContaining('the run was cancelled'), undefined]);
    expect([(await run(['resume', id, '--approve'])).code, read('a')]).toEqual([0, '']);
  });

  it("puts the model's question, though the task was piped in", async () => {
    const questions = [{ question: 'Which colour?', options: ['red', 'blue'] }];
    const { atTerminal, read, toolResults } = await project(main, [
      reply.call('question', { questions }),
      reply.text('Blue.'),
    ]);
    const { shows, type, ended } = atTerminal('echo Paint | loopchart run > result');
    await shows('Answer: ');
    type('2\r');
    expect([(await ended).code, read('result')]).toEqual([0, 'Blue.\n']);
    expect(JSON.parse(toolResults()[0] ?? '')).toEqual([{ question: 'Which colour?', answer: 'blue' }]);
  });
});

describeWith('chromium', '--view', (path) => {
  const open = pagesOf(path);

  it('takes its prompt back when the visualizer answers, and serves until Ctrl-C', async () => {
    const { atTerminal, read, home } = await project(main, [ran('touch a'), reply.text('Done.')]);
    const BROWSER = join(home, 'browser');
    writeFileSync(BROWSER, '#!/bin/sh\nprintf %s "$1" > opened\n', { mode: 0o755 });
    // A shell that stayed would get the Ctrl-C too, and give its own exit code.
    const { shows, type, ended } = atTerminal('exec loopchart run Go --view', { env: { BROWSER } });
    await shows('[y/N]');
    await until(() => read('opened'));
    const page = await open(`file://${read('opened')}`);
    await press(page, 'Approve');
    await shows('until Ctrl-C');
    type('\x03');
    expect([(await ended).code, read('a')]).toEqual([0, '']);
  });
});

describe('--mcp', () => {
  it("asks before a server's tool, and connects again to resume", async () => {
    const server = join(checkout, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
    const entry = JSON.stringify({ command: process.execPath, args: [server, '.'] });
    const files = { 'mcp.json': `\uFEFF// Servers\r\n{"mcpServers": {"fs": ${entry},},}\r\n`, a: 'from a' };
    const script = [
      reply.call('fs_move_file', { source: 'a', destination: 'b' }),
      reply.call('fs_write_file', { path: 'b', content: 'to b' }),
      reply.text('Done.'),
    ];
    const { run, read, home, toolResults } = await project(main, script, files);
    const { code, id } = await run(['run', 'Go', '--mcp', 'mcp.json', '--deny', 'fs_move_file']);
    expect([code, toolResults(), read('b')]).toEqual([4, [expect.stringContaining('denied')], undefined]);
    expect([(await run(['resume', id, '--approve'], { cwd: home })).code, read('b')]).toEqual([0, 'to b']);
  });
});

function isRunning(pid: number) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
