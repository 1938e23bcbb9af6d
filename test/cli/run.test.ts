import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { installCommand } from './build.js';
import { KEY, project } from './command.js';

const { main, library } = await installCommand();
const write = (path: string, content: string) => reply.call('write', { path, content });

describe('run', () => {
  it('works until the command passes, and prints only the result', async () => {
    const script = [write('a', 'wrong'), reply.text('Fixed.'), write('a', 'right'), reply.text('Now fixed.')];
    const { run, read, model } = await project(main, script);
    const { code, stdout, stderr } = await run(['run', 'Fix a', '--verify', 'cat a; grep -q right a']);
    expect({ code, stdout, a: read('a') }).toEqual({ code: 0, stdout: 'Now fixed.\n', a: 'right' });
    expect(stderr).toMatch(
      /→ write a\n[^]*Attempt 1 failed: [^]*\n {2}wrong\n[^]*Done, verified on attempt 2 \(4 turns/,
    );
    model.assertDone();
  });

  it('is incomplete when the attempts run out, and prints no unverified claim', async () => {
    const { run, model } = await project(main, () => reply.text('All tests pass.'));
    const { code, stdout, stderr } = await run(['run', 'Fix', '--verify', 'false', '--max-attempts', '2']);
    expect({ code, stdout, requests: model.requests.length }).toEqual({ code: 3, stdout: '', requests: 2 });
    expect(stderr).toContain('completion failed on attempt 2 of 2');
  });

  it.each([
    ['--max-turns', '2', 'maxTurns'],
    ['--max-tokens', '3', 'maxTokens'],
    ['--max-tool-calls', '1', 'maxToolCalls'],
    ['--max-wall-ms', '1', 'maxWallMs'],
  ])('stops at %s', async (flag, value, cause) => {
    const { run } = await project(main, () => reply.call('glob', { pattern: '*' }));
    const { code, stdout } = await run(['run', 'Look', flag, value, '--json']);
    expect([code, JSON.parse(stdout)]).toMatchObject([3, { status: 'incomplete', cause }]);
  });

  it('takes the task from standard input, with attachments', async () => {
    const files = { 'notes.txt': Buffer.from('\uFEFFcafé', 'utf16le'), 'shot.PNG': Buffer.of(137, 80, 78) };
    const { run, model } = await project(main, [reply.text('Seen.')], files);
    await run(['run', '--attach', 'notes.txt', '--attach', 'shot.PNG'], { input: '\uFEFFLook at these\r\n' });
    expect(model.requests[0].body.messages.at(-1).content).toEqual([
      { type: 'text', text: 'Look at these' },
      { type: 'text', text: 'The attached file notes.txt:\n\ncafé' },
      { type: 'image_url', image_url: { url: 'data:image/png;base64,iVBO' } },
    ]);
  });

  it.each([
    ['responses', 'authorization', `Bearer ${KEY}`],
    ['anthropic', 'x-api-key', 'anthropic-key-12345'],
  ])(
    "sends the key of the style %s to the server that was named, and not the environment's",
    async (style, header, key) => {
      const [named, { run, model }] = [await project(main, [reply.text('Hi.')]), await project(main)];
      const env = { ANTHROPIC_API_KEY: 'anthropic-key-12345' };
      const { stdout } = await run(['run', 'Hi', '--style', style, '--base-url', named.baseUrl, '--model', 'm'], {
        env,
      });
      expect([stdout, model.requests.length]).toEqual(['Hi.\n', 0]);
      expect(named.model.requests).toMatchObject([{ headers: { [header]: key }, body: { model: 'm' } }]);
    },
  );

  it('keeps the key out of all that it saves and prints', async () => {
    const script = [reply.call('read', { path: '.env' }), reply.text(`It is ${KEY}.`)];
    const { run, state, read } = await project(main, script, { '.env': KEY });
    const { code, stdout, stderr } = await run(['run', `Find ${KEY}`, '--json']);
    const files = readdirSync(state, { recursive: true, encoding: 'utf8' }).map((name) => join(state, name));
    const saved = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
    expect([code, read('.env'), statSync(state).mode & 0o777]).toEqual([0, KEY, 0o700]);
    expect(saved.join()).toContain('Find [redacted');
    expect([stdout, stderr, ...saved].filter((text) => text.includes(KEY))).toEqual([]);
  });

  it('keeps the key in an attachment, an answer or a follow-up out of the recording', async () => {
    const script = [reply.call('bash', { command: 'true' }), reply.text('No.'), reply.text('Done.')];
    const { run, read } = await project(main, script, { '.env': KEY });
    const { id } = await run(['run', 'Go', '--attach', '.env', '--record', 'run.jsonl']);
    await run(['resume', id, '--refuse', '--reason', `Not with ${KEY}`]);
    expect((await run(['continue', id, `Use ${KEY}`])).code).toBe(0);
    expect(read('run.jsonl')).toContain('Not with [redacted');
    expect(read('run.jsonl')).not.toContain(KEY);
  });

  it("shows none of a model's control characters, and keeps them in a piped result", async () => {
    const text = 'a\x1b]0;title\x07b\x1b[2J\rc\x9b\u202Ed';
    const script = [reply.calls([{ name: 'read', args: { path: text } }], { text }), reply.text(text)];
    const { run } = await project(main, script);
    const { stdout, stderr, id } = await run(['run', text, '--verify', 'true']);
    expect(stdout).toBe(`${text}\n`);
    const [json, listing] = [await run(['resume', id, '--json']), await run(['runs'])];
    expect(JSON.parse(json.stdout).text).toBe(text);
    expect(stderr + json.stdout + listing.stdout).not.toMatch(/(?!\n)[\p{Cc}\u202E]/u);
  });

  it('never runs a denied tool, even with --yes', async () => {
    const { run, read, toolResults } = await project(main, [
      reply.call('bash', { command: 'touch a' }),
      reply.text('No.'),
    ]);
    await run(['run', 'Go', '--yes', '--deny', 'write,bash']);
    expect([read('a'), toolResults()]).toEqual([undefined, ['denied: the user has forbidden bash']]);
  });

  it('keeps the file tools from what a resume would trust', async () => {
    const files = { 'agent.mjs': "export default { name: 'a', spec: {} };" };
    const paths = ['.local/state/loopchart/settings/x.json', 'project/../project/agent.mjs', '.local/state/loopchart2'];
    const script = [
      reply.calls(paths.map((path) => ({ name: 'write', args: { path, content: '' } }))),
      reply.text('No.'),
    ];
    const { run, home, toolResults } = await project(main, script, files);
    await run(['run', 'Go', '--agent', 'project/agent.mjs'], { cwd: home });
    expect(toolResults().map((output) => output.startsWith('denied'))).toEqual([true, true, false]);
  });

  it("runs a module's agent, under its gate and the command's, with its logging kept off the result", async () => {
    const module = `import { agent } from ${library};
      console.log('loading');
      setInterval(() => {}, 1000);
      const verify = ({ text }) => ({ ok: text === 'Ahoy.', reason: 'Say ahoy.' });
      export const pirate = agent('pirate', { soul: 'Be a pirate.', model: 'parrot', completion: { verify, maxAttempts: 4 } });`;
    const script = [reply.text('Ahoy.'), write('a', ''), reply.text('Hello.'), reply.text('Ahoy.')];
    const { run, model } = await project(main, script, { 'agent.mjs': module });
    const { code, stdout, stderr } = await run(['run', 'Greet', '--agent', 'agent.mjs', '--verify', 'test -e a']);
    expect([code, stdout]).toEqual([0, 'Ahoy.\n']);
    expect(stderr).toMatch(/^loading\n[^]*verified on attempt 3/);
    expect(model.requests[0]?.body).toMatchObject({ model: 'parrot', messages: [{ content: 'Be a pirate.' }, {}] });
  });

  it('never leaves without a word', async () => {
    const files = { 'agent.mjs': 'await new Promise(() => {});' };
    const { code, stderr } = await (await project(main, [], files)).run(['run', 'Go', '--agent', 'agent.mjs']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('nothing can settle')]);
  });

  it('finishes its work when its readers have gone', async () => {
    const { start, read } = await project(main, [write('a', 'x'), reply.text('Done.')]);
    const { child, ended } = start(['run', 'Go']);
    child.stdout.destroy();
    child.stderr.destroy();
    expect([(await ended).code, read('a')]).toEqual([0, 'x']);
  });

  it.runIf(process.platform === 'linux')('fails when the result cannot be written', async () => {
    const { shell } = await project(main);
    expect(await shell('loopchart chart > /dev/full')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('ENOSPC'),
    });
  });

  it('says what to install for --mcp', async () => {
    const { run } = await project(main, [], { 'mcp.json': '{"mcpServers":{}}' });
    const { code, stderr } = await run(['run', 'Go', '--mcp', 'mcp.json']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('npm install @modelcontextprotocol/client')]);
  });
});

describe('usage', () => {
  it.each(['run', 'resume', 'runs', 'view', 'chart'])('%s has help with an example', async (name) => {
    const { code, stdout } = await (await project(main)).run([name, '--help']);
    expect([code, stdout]).toEqual([0, expect.stringContaining(`Example:\n  loopchart ${name}`)]);
  });

  it.each([
    [[], 'Usage: loopchart COMMAND'],
    [['fix'], '"fix" is no command'],
    [['run'], 'There is no task'],
    [['run', 'Fix', 'it'], 'put quotes around'],
    [['run', '- Fix the test', '--verify', 'false'], 'put it last, after "--"'],
    [['run', '-the'], 'run has no flag -t'],
    [['run', 'Go', '--verfy', 'x'], 'run has no flag --verfy'],
    [['run', 'Go', '--verify', ''], '--verify needs a value'],
    [['run', 'Go', '--verify', '--yes'], '--verify needs a value'],
    [['run', 'Go', '--verify', 'a', '--verify', 'b'], '--verify is given twice'],
    [['run', 'Go', '--verify', `KEY=${KEY} npm test`], 'must not hold the key'],
    [['run', 'Go', '--yes=no'], '--yes takes no value'],
    [['run', 'Go', '--max-turns', '1.5'], '--max-turns must be a whole number'],
    [['run', 'Go', '--max-attempts', '2'], 'add one with --verify'],
    [['run', 'Go', '--style', 'gemini'], '--style must be one of'],
    [['run', 'Go', '--style', 'anthropic'], 'set ANTHROPIC_MODEL'],
    [['run', 'Go', '--base-url', 'nonsense'], '--base-url must be an http or https URL'],
    [['run', 'Go', '--deny', 'Bash'], '--deny Bash names no tool; the tools are: '],
    [['run', 'Go', '--attach', 'gone.txt'], 'Cannot read gone.txt: there is no such file'],
    [['run', 'Go', '--attach', 'a.bin'], 'a.bin is not UTF-8 text'],
    [['run', 'Go', '--attach', 'a.wav', '--style', 'anthropic', '--model', 'm'], 'cannot carry'],
    [['run', 'Go', '--agent', 'none.mjs'], 'it exports no agent'],
    [['run', 'Go', '--agent', 'team.mjs'], 'a.spec.team[0] must be an agent'],
    [['run', 'Go', '--mcp', 'broken.json'], 'broken.json, line 3, column 3: a comma is missing'],
    [['run', 'Go', '--record', 'none.mjs'], 'Cannot record to'],
    [['resume', '../x'], 'There is no run "../x"'],
    [['resume', 'x', '--approve', '--refuse'], 'Give only one'],
    [['view', 'none.mjs'], 'Cannot open none.mjs'],
  ])('refuses %j', async (args, message) => {
    const files = {
      'a.bin': Buffer.of(0xff, 0),
      'a.wav': 'RIFF',
      'team.mjs': "export default { name: 'a', spec: { team: ['b'] } };",
      'none.mjs': 'export {};',
      'broken.json': '{\n  "a": 1\n  "b": 2\n}',
    };
    const { run, model, home } = await project(main, [], files);
    const { code, stdout, stderr } = await run(args);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
    expect(model.requests).toEqual([]);
    expect(
      readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((name) => name.includes('settings/')),
    ).toEqual([]);
  });
});

describe('chart and view', () => {
  it("prints Mermaid, or an agent's chart as JSON", async () => {
    const files = {
      'agent.mjs':
        "export default { name: 'a', spec: { uses: { tools: ['bash'] }, guardrails: [function noDeploys() {}] } };",
    };
    const { run } = await project(main, [], files);
    expect((await run(['chart'])).stdout).toMatch(/stateDiagram[^]*callingModel/);
    const { states } = JSON.parse((await run(['chart', '--json', '--agent', 'agent.mjs'])).stdout);
    expect(JSON.stringify(states.running.states.vetting)).toContain('noDeploys');
  });

  it("keeps the run's own recording out of its searches", async () => {
    const script = [reply.call('grep', { pattern: 'needle' }), reply.text('Found.')];
    const { run, model } = await project(main, script, { 'a.txt': 'needle' });
    await run(['run', 'Find the needle', '--record', 'run.jsonl']);
    const found = model.requests[1].body.messages.at(-1).content;
    expect([found.includes('a.txt'), found.includes('run.jsonl')]).toEqual([true, false]);
  });

  it('views a recording that is UTF-16 or was cut, and refuses one that holds no run', async () => {
    const text = readFileSync('test/fixtures/recordings/v2-team.jsonl', 'utf8');
    const { run } = await project(main, [], {
      'wide.jsonl': Buffer.from(`\ufeff${text}`, 'utf16le'),
      'cut.jsonl': `${text.slice(0, -10)}\n`,
      'bare.jsonl': text.slice(0, text.indexOf('\n')),
    });
    const page = expect.stringContaining('Paid and built');
    expect(await run(['view', 'wide.jsonl', '--html'])).toMatchObject({ code: 0, stdout: page, stderr: '' });
    const cut = await run(['view', 'cut.jsonl', '--html']);
    expect(cut).toMatchObject({ code: 0, stdout: page, stderr: expect.stringContaining('cut short') });
    expect((await run(['view', 'bare.jsonl'])).stderr).toContain('Cannot open bare.jsonl: The recording holds no run.');
  });

  it('records a run, and serves or exports the recording', async () => {
    const { run, start, read } = await project(main, [reply.text('A recorded answer.')]);
    const watched = await run(['run', 'Go', '--view', '--record', 'run.jsonl']);
    expect([watched.code, watched.stderr]).toEqual([0, expect.stringContaining('Watch at http://127.0.0.1:')]);
    expect(read('run.jsonl')).toContain('A recorded answer.');
    expect((await run(['view', 'run.jsonl', '--html'])).stdout).toMatch(/^<!doctype html>[^]*A recorded answer/i);

    const viewer = start(['view', 'run.jsonl']);
    await viewer.shows('token=');
    expect((await fetch(viewer.seen.stdout.trim())).status).toBe(200);
    viewer.child.kill('SIGINT');
    expect((await viewer.ended).code).toBe(0);
  });
});
