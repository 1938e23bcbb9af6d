import { spawn } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { commandPasses } from 'loopchart/node';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { expectGone, workspace } from './workspace.js';

const isLinux = process.platform === 'linux';
const sleeper = (name) => `sh -c 'trap "" TERM; echo $$ > ${name}; exec sleep 100'`;
const CHILDREN = {
  plain: `${sleeper('plain')} &`,
  group: `set -m; ${sleeper('group')} & set +m;`,
  ...(isLinux && {
    orphan: `(set -m; env -i ${sleeper('orphan')} &);`,
    session: `env -i setsid ${sleeper('session')} &`,
    daemon: `(setsid ${sleeper('daemon')} &);`,
  }),
};
const TREE = `${Object.values(CHILDREN).join(' ')} echo started; wait`;
const treeIn = ({ pidIn }) => Promise.all(Object.keys(CHILDREN).map(pidIn));

afterEach(() => vi.useRealTimers());

describe('bash', () => {
  test('runs in the root with no input, and keeps the order of both streams', async () => {
    const { root, call } = await workspace();
    expect(await call('bash', { command: 'cat; pwd; echo a >&2; echo b; echo c >&2' })).toEqual({
      output: `${root}\na\nb\nc\n`,
      isError: false,
      metadata: { exitCode: 0, timedOut: false },
    });
  });

  test('says how a command ended', async () => {
    const { ok, fails } = await workspace();
    expect(await ok('bash', { command: 'true' })).toBe('[The command exited with status 0.]');
    expect(await fails('bash', { command: 'printf no; exit 3' })).toBe('no\n[The command exited with status 3.]');
    expect(await fails('bash', { command: 'kill -9 $$' })).toBe('[The command was killed by SIGKILL.]');
    expect(await fails('bash', { command: 'if' })).toMatch(/syntax error/i);
    expect(await fails('bash', { command: `: ${'a'.repeat(3_000_000)}` })).toContain('Write it to a file');
  });

  test('keeps both ends of long output, in whole characters', async () => {
    const { ok } = await workspace({ big: `a${'😀'.repeat(500_000)}z` });
    expect(await ok('bash', { command: 'cat big' })).toBe(
      `a${'😀'.repeat(4999)}\n[970004 characters cut here]\n${'😀'.repeat(9999)}z`,
    );
  });

  test('ends with its shell, and kills a child that holds the pipes', async () => {
    const { ok, pidIn } = await workspace();
    expect(await ok('bash', { command: 'sleep 100 & echo $! > pid; echo bye' })).toBe('bye\n');
    await expectGone(await pidIn('pid'));
  });

  test('a timeout kills the whole tree, and keeps the output so far', async () => {
    const space = await workspace();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const running = space.fails('bash', { command: `echo early; ${TREE}`, timeoutMs: 600_000 });
    const pids = await treeIn(space);
    vi.advanceTimersToNextTimer();
    expect(await running).toMatch(/^early\n.*timed out after 600000 ms and was killed/s);
    expect(vi.getTimerCount()).toBe(0);
    await Promise.all(pids.map(expectGone));
  });

  test('a cancel kills the whole tree, and spares another command', async () => {
    const space = await workspace();
    const controller = new AbortController();
    const running = space.call('bash', { command: TREE }, controller.signal);
    const other = space.ok('bash', { command: 'echo $$ > other; until [ -e go ]; do sleep 0.05; done; echo alive' });
    const [pids] = await Promise.all([treeIn(space), space.pidIn('other')]);
    controller.abort();
    expect((await running).isError).toBe(true);
    await Promise.all(pids.map(expectGone));
    await space.ok('write', { path: 'go', content: '' });
    expect(await other).toBe('alive\n');
  });

  test('hides keys under any name, without mistaking a path for a short one', async () => {
    vi.stubEnv('OPENAI_API_KEY', 'sk-from-environment');
    vi.stubEnv('ANTHROPIC_API_KEY', 'sk-other-provider');
    vi.stubEnv('TEST_COPY', 'sk-from-environment');
    vi.stubEnv('TEST_URL', 'https://example.test/?key=sk-given-in-code');
    vi.stubEnv('TEST_SHORT', 'Bearer local');
    vi.stubEnv('TEST_PATH', '/usr/local/bin');
    const { toolkit } = await workspace();
    const { output } = await toolkit
      .get('bash')
      .run(
        { command: 'env | grep -E "^(TEST_(COPY|URL|SHORT|PATH)|OPENAI_API_KEY|ANTHROPIC_API_KEY)="' },
        { signal: new AbortController().signal, secrets: ['sk-given-in-code', 'local', ''] },
      );
    expect(output).toBe('TEST_PATH=/usr/local/bin\n');
  });
});

describe('commandPasses', () => {
  test('passes on status 0, and leaves no timer or listener', async () => {
    const { root } = await workspace({ proof: '' });
    const { signal } = new AbortController();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    expect(await commandPasses('test -e proof', { cwd: root })({}, { signal })).toEqual({ ok: true });
    expect([vi.getTimerCount(), getEventListeners(signal, 'abort')]).toEqual([0, []]);
  });

  test('gives the command, the status and the end of the output', async () => {
    const { ok, reason } = await commandPasses('seq 90000; exit 2')({});
    expect(ok).toBe(false);
    expect(reason).toMatch(/^`seq 90000; exit 2` exited with status 2\. Its output:\n\[\d+ characters cut.*\n90000$/s);
    expect(reason.length).toBeLessThan(4200);
  });

  test('fails a command that takes too long', async () => {
    expect(await commandPasses('sleep 100', { timeoutMs: 1 })({})).toEqual({
      ok: false,
      reason: '`sleep 100` timed out after 1 ms and was killed. It printed nothing.',
    });
  });

  test('lays env over the environment, less the keys', async () => {
    vi.stubEnv('OPENAI_API_KEY', 'sk-from-environment');
    vi.stubEnv('B', 'inherited');
    vi.stubEnv('C', 'removed');
    const verify = commandPasses('test "$A,$B,$C,$D,$OPENAI_API_KEY" = "given,inherited,,,"', {
      env: { A: 'given', C: undefined, D: 'sk-given-in-code' },
    });
    const ctx = { signal: new AbortController().signal, secrets: ['sk-given-in-code'] };
    expect(await verify({}, ctx)).toEqual({ ok: true });
  });

  test('stops on a cancel, and starts nothing after one', async () => {
    const space = await workspace();
    const controller = new AbortController();
    const verify = (command) => commandPasses(command, { cwd: space.root })({}, { signal: controller.signal });
    const running = verify(TREE);
    const pids = await treeIn(space);
    controller.abort(new Error('enough'));
    await expect(running).rejects.toThrow('enough');
    await Promise.all(pids.map(expectGone));
    await expect(verify('touch ran')).rejects.toThrow('enough');
    expect(existsSync(space.at('ran'))).toBe(false);
  });

  test('does not outlive a host that is killed', async () => {
    const { root, pidIn } = await workspace();
    const script = `import { commandPasses } from 'loopchart/node';
      const running = commandPasses('until [ -e go ]; do sleep 0.05; done; sleep 100 & echo $! > pid; wait', { cwd: process.argv[1] })({});
      (await import('node:fs')).writeFileSync(process.argv[1] + '/go', '');
      await running;`;
    const host = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script, root]);
    const pid = await pidIn('pid');
    host.kill('SIGKILL');
    await expectGone(pid);
  });

  test('is at fault, rather than failed, when its folder is missing', async () => {
    const { at } = await workspace();
    await expect(commandPasses('true', { cwd: at('nope') })({})).rejects.toThrow(/nope" is not a folder/);
  });

  test('does not quote an env that is no object, which may hold a credential', () => {
    expect(() => commandPasses('true', { env: 'TOKEN=abc-12345678' })).toThrow(
      /^commandPasses: options\.env must be an object of names and values\.$/,
    );
  });

  test.each([
    [' ', {}, /command must/],
    [['npm', 'test'], {}, /command must/],
    ['true', null, /options/],
    ['true', { timeout: 5 }, /timeout/],
    ['true', { timeoutMs: -1 }, /timeoutMs/],
    ['true', { timeoutMs: 2 ** 31 }, /timeoutMs/],
    ['true', { cwd: 1 }, /cwd/],
    ['true', { env: 'CI=1' }, /env/],
    ['true', { env: { CI: 1 } }, /env\.CI/],
  ])('refuses %j with %j', (command, options, message) => {
    expect(() => commandPasses(command, options)).toThrow(TypeError);
    expect(() => commandPasses(command, options)).toThrow(message);
  });
});
