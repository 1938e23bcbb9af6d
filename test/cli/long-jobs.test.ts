import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { modelSettingsIn } from '../../src/cli/read-flags.js';
import { installCommand } from './build.js';
import { project } from './command.js';

const { main } = await installCommand();
const write = (path, more?) => reply.call('write', { path, content: 'x' }, more);
const adviceIn = ({ stderr }) => /(?:To go on:\n {2}|To follow up: )(.*)/.exec(stderr)[1];
const lastSent = ({ requests }) => requests.at(-1).body.messages.map(({ content }) => content);

it('goes on past a budget, follows up and forks, by the advice that it prints, into one recording', async () => {
  const script = [write('a'), reply.text('First.'), reply.text('Second.'), reply.text('Forked.')];
  const { run, shell, model, read, home } = await project(main, script);
  const stopped = await run(['run', 'Go', '--max-turns', '1', '--record', 'run.jsonl']);
  expect([stopped.code, adviceIn(stopped)]).toEqual([3, `loopchart resume ${stopped.id} --max-turns 2`]);

  const resumed = await shell(adviceIn(stopped), { cwd: home });
  expect([resumed.stdout, read('run.jsonl').includes('First.')]).toEqual(['First.\n', true]);

  const next = await shell(adviceIn(resumed));
  expect([next.stdout, next.id === stopped.id, lastSent(model).slice(-2)]).toEqual([
    'Second.\n',
    false,
    ['First.', 'MESSAGE'],
  ]);

  const forked = await run(['fork', stopped.id, '--turn', '0', 'Another way']);
  expect([forked.stdout, lastSent(model).slice(1)]).toEqual(['Forked.\n', ['Go', 'Another way']]);
  expect(await run(['fork', stopped.id, '--turn', '9'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('can be forked before the turns 0 to 2, but not 9'),
  });
});

it('sends parameters, headers and AGENTS.md, falls back, and says what it cost', async () => {
  const usage = { promptTokens: 1_000_000, completionTokens: 0 };
  const script = [reply.httpError(503, 'Down.'), reply.text('Done.', { usage })];
  const files = { 'AGENTS.md': '\uFEFFUse tabs.\r\n', 'a.mjs': "export default { name: 'a', spec: {} };" };
  const { run, model, read } = await project(main, script, files);
  const flags =
    '--retries 0 --fallback small --price 1/1 --price small=2.5/9 --max-cost 5 --param seed=7 --agent a.mjs';
  const { code, stderr, id } = await run(['run', 'Go', ...flags.split(' '), '--header', 'X-Token: $TOKEN'], {
    env: { TOKEN: 'made-up-1234' },
  });
  const { body, headers } = model.requests[1];
  expect([code, body.model, body.seed, new Headers(headers).get('x-token')]).toEqual([0, 'small', 7, 'made-up-1234']);
  expect(body.messages[0].content).toMatch(/^You work on the files.*Use tabs\.$/s);
  expect(stderr.trim().split('\n').at(-1)).toMatch(/1 turn, .* tokens, 0% of the input cached, cost 2\.5\)/);
  expect(read(`../.local/state/loopchart/settings/${id}.json`)).toContain('$TOKEN');
});

it("saves and prints neither a fallback's key nor a header's credential", async () => {
  const env = { SPARE: 'spare-0123456789', WORD: 'word-0123456789' };
  const script = [reply.call('bash', { command: 'echo "$SPARE $WORD"' }), reply.text('Done.')];
  const { run, read } = await project(main, script);
  const flags = ['--yes', '--json', '--fallback', 'small,key-env=SPARE', '--header', 'X-Password: $WORD'];
  const { code, id, stdout, stderr } = await run(['run', `Use ${env.SPARE} and ${env.WORD}`, ...flags], { env });
  const mistaken = await run(['run', 'Go', '--fallback', `small,key-env=${env.SPARE}`]);
  expect([code, mistaken.code]).toEqual([0, 2]);
  const settings = read(`../.local/state/loopchart/settings/${id}.json`);
  expect([stdout, stderr, settings, mistaken.stderr].join()).not.toContain('0123456789');
});

it('stops a model that repeats itself, and compacts a long conversation', async () => {
  const stuck = await project(main, () => reply.call('read', { path: 'none' }));
  const { code, stderr } = await stuck.run(['run', 'Go']);
  expect([code, stuck.model.requests.length < 8, adviceIn({ stderr })]).toEqual([
    3,
    true,
    expect.stringMatching(/continue/),
  ]);

  const script = (_, turn) => (turn < 8 ? reply.call('read', { path: 'big', offset: turn + 1 }) : reply.text('Done.'));
  const long = await project(main, script, { big: 'Some words on a line.\n'.repeat(300) });
  expect(await long.run(['run', 'Go', '--context-window', '10000'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('was shortened'),
  });
});

it('is steered by a line that is typed, also after a prompt', async () => {
  let release;
  const typed = new Promise((resolve) => (release = resolve));
  const replies = [reply.call('bash', { command: 'true' }), typed.then(() => write('a')), reply.text('Stopped.')];
  const { atTerminal, read, model } = await project(main, (_, index) => replies[index]);
  const { shows, type, ended } = atTerminal('loopchart run Go');
  await shows('[y/N]');
  type('y\r');
  await shows('✓ bash');
  await expect.poll(() => model.requests.length, { timeout: 20_000 }).toBe(2);
  type('Write nothing.\r');
  await shows('reads that');
  release();
  expect([(await ended).code, read('a'), lastSent(model).at(-1)]).toEqual([0, undefined, 'Write nothing.']);
});

it.each([
  [['--max-cost', '1'], /--max-cost needs a price .* --price/],
  [['--header', 'Authorization: Bearer abc'], /looks like a credential/],
])('refuses %j before any model call', async (flags, message) => {
  const { run } = await project(main);
  expect(await run(['run', 'Go', ...flags])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

it.each([
  [{ price: ['1,25/10'] }, /plain numbers/],
  [{ price: ['$1/2'] }, /currency sign/],
  [{ price: ['3'] }, /INPUT\/OUTPUT/],
  [{ param: ['thinking={type:on}'] }, /begins as JSON/],
  [{ fallback: ['small,url=x'] }, /base-url=/],
])('names the fault in %j', (flags, message) => {
  expect(() => modelSettingsIn(flags, 'm')).toThrow(message);
});

it('reads a model whose name holds a slash or a colon', () => {
  expect(modelSettingsIn({ price: ['meta/llama:8b=1/2/.5'], fallback: ['meta/llama:8b'] }, 'm')).toEqual({
    prices: { 'meta/llama:8b': { input: 1, output: 2, cachedInput: 0.5 } },
    fallbacks: [{ model: 'meta/llama:8b' }],
  });
});

it('switches to Responses by itself, unless --style openai began the run', async () => {
  const refusal = reply.httpError(400, 'Tools are not supported here. Please use /v1/responses instead.');
  const { run, model } = await project(main, ({ body }) => (body.messages ? refusal : reply.text('Done.')));
  const named = await run(['run', 'Go', '--style', 'openai']);
  expect([named.code, named.stderr]).toEqual([1, expect.stringContaining("Set style to 'responses'")]);
  expect((await run(['fork', named.id, '--turn', '0'])).code).toBe(1);
  expect(model.requests.map(({ body }) => 'messages' in body)).toEqual([true, true]);
  expect(await run(['run', 'Go'])).toMatchObject({ code: 0, stdout: 'Done.\n' });
});
