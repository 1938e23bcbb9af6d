import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { installCommand } from './build.js';
import { checkout, project } from './command.js';

const { main, root, library } = await installCommand(['@modelcontextprotocol/client']);
const example = (name: string) => readFileSync(join(checkout, 'examples/cli', name), 'utf8');

it.each([
  ["the command's", "['bash', 'write']"],
  ['its own', "workspaceTools({ root: '.' })"],
])('asks before bash and keeps a denial for a member of a team with %s tools', async (_, tools) => {
  const module = `import { agent } from ${library};
    import { workspaceTools } from ${JSON.stringify(join(root, 'dist/node/index.js'))};
    export default agent('lead', { team: [agent('helper', { uses: { tools: ${tools} } })] });`;
  const script = [
    reply.call('task', { agent: 'helper', prompt: 'Make files' }),
    reply.call('write', { path: 'denied', content: '' }),
    reply.calls(['a', 'b'].map((name) => ({ name: 'bash', args: { command: `echo x >> ${name}` } }))),
    reply.text('Made.'),
    reply.text('Done.'),
  ];
  const { run, read, model } = await project(main, script, { 'team.mjs': module });
  const { code, stderr, id } = await run(['run', 'Go', '--agent', 'team.mjs', '--deny', 'write']);
  expect([code, stderr, read('a')]).toEqual([4, expect.stringContaining('│ command: echo x >> a'), undefined]);
  expect(await run(['resume', id, '--approve'])).toMatchObject({ code: 0, stdout: 'Done.\n' });
  expect([read('a'), read('b'), read('denied')]).toEqual(['x\n', 'x\n', undefined]);
  model.assertDone();
});

it("asks at the terminal for a member's command", async () => {
  const module = "export default { name: 'lead', spec: { team: [{ name: 'helper', spec: {} }] } };";
  const script = [
    reply.call('task', { agent: 'helper', prompt: 'Make a file' }),
    reply.call('bash', { command: 'touch a' }),
    reply.text('Made.'),
    reply.text('Done.'),
  ];
  const { atTerminal, read } = await project(main, script, { 'team.mjs': module });
  const { shows, type, ended } = atTerminal('loopchart run Go --agent team.mjs');
  await shows('helper: Allow this call of bash?\r\n  │ command: touch a');
  type('y\r');
  expect([(await ended).code, read('a')]).toEqual([0, '']);
});

it("runs the example's agent with its MCP server", async () => {
  const script = [
    reply.calls([{ name: 'bash', args: { command: 'echo git push' } }, { name: 'docs_list_allowed_directories' }]),
    reply.text('Done.'),
  ];
  const files = { 'agent.mjs': example('agent.mjs'), 'mcp.jsonc': example('mcp.jsonc') };
  const { run, folder, toolResults } = await project(main, script, files);
  for (const name of ['docs', 'node_modules']) mkdirSync(join(folder, name));
  symlinkSync(root, join(folder, 'node_modules/loopchart'));
  symlinkSync(join(checkout, 'node_modules/.bin'), join(folder, 'node_modules/.bin'));
  const { code, stderr } = await run(['run', 'Go', '--agent', 'agent.mjs', '--mcp', 'mcp.jsonc', '--yes']);
  expect(code, stderr).toBe(0);
  expect(toolResults()).toEqual(['denied: leave pushing to me', expect.stringContaining(join(folder, 'docs'))]);
});

it("enforces an agent's rules, and draws them together or alone", async () => {
  const module = `import { agent, rule } from ${library};
    export default agent('careful', { rules: [rule.requires('write', { after: 'glob' })] });`;
  const script = [reply.call('write', { path: 'early', content: '' }), reply.text('Done.')];
  const { run, read, toolResults } = await project(main, script, { 'agent.mjs': module });
  await run(['run', 'Go', '--agent', 'agent.mjs', '--yes']);
  expect([read('early'), ...toolResults()]).toEqual([undefined, expect.stringContaining('"write requires glob"')]);

  const chart = (...flags) => run(['chart', '--agent', 'agent.mjs', ...flags]);
  expect((await chart()).stdout).toMatch(/callingModel.*"rule write requires glob".*"unlocked"/s);
  expect(JSON.parse((await chart('--rule', 'write requires glob', '--json')).stdout).initial).toBe('locked');
  expect((await chart('--rule', 'other')).stderr).toContain('has no rule "other". It has: "write requires glob".');
});

it("runs the example's tour", async () => {
  const script = [reply.call('bash', { command: 'echo hello > greeting.txt' }), reply.text('Done.')];
  const { shell } = await project(main, script, { 'tour.sh': example('tour.sh') });
  expect(await shell('sh tour.sh')).toMatchObject({ code: 0, stdout: expect.stringMatching(/\n\w+ +done /) });
});
