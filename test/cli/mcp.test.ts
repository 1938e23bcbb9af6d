// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are a config's references.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { odd } from '../mcp/servers.js';
import { installCommand } from './build.js';
import { project } from './command.js';

const { main } = await installCommand(['@modelcontextprotocol/client']);

it("runs VS Code's file in its own project, stores none of its secrets, and reads them again to resume", async () => {
  const script = [reply.call('s_show', {}), reply.text('Done.')];
  const { run, folder, state, toolResults } = await project(main, script);
  const s = { ...odd().entry, envFile: '${workspaceFolder}/.env', env: { OWN: '${env:HOUSE_WORD}' } };
  mkdirSync(join(folder, 'app/.vscode'), { recursive: true });
  writeFileSync(join(folder, 'app/.vscode/mcp.json'), JSON.stringify({ servers: { s } }));
  writeFileSync(join(folder, 'app/.env'), 'FILED=word-in-file\n');

  const env = { HOUSE_WORD: 'word-at-start' };
  const { code, id, stderr } = await run(['run', 'Go', '--mcp', 'app/.vscode/mcp.json'], { env });
  expect(code, stderr).toBe(4);
  const stored = readdirSync(state, { recursive: true, encoding: 'utf8' })
    .map((name) => join(state, name))
    .flatMap((path) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : []))
    .join();
  expect(stored).toContain('mcp.json');
  expect(stored + stderr).not.toMatch(/word-at-start|word-in-file/);

  expect((await run(['resume', id, '--approve'], { env: { HOUSE_WORD: 'later' } })).code).toBe(0);
  expect(JSON.parse(toolResults()[0])).toMatchObject({
    cwd: join(folder, 'app'),
    env: { OWN: 'later', FILED: 'word-in-file' },
  });
});

it("names the file and a header's unset variable", async () => {
  const s = { url: 'http://127.0.0.1:0/mcp', headers: { Authorization: 'Bearer ${HOUSE_WORD}' } };
  const { run } = await project(main, [], { 'mcp.json': JSON.stringify({ mcpServers: { s } }) });
  const { code, stderr } = await run(['run', 'Go', '--mcp', 'mcp.json']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/mcp\.json: .*the variable HOUSE_WORD is not set/)]);
});

it("denies a change to a server's envFile, which a resume would hand to that server", async () => {
  const s = { ...odd().entry, envFile: '${workspaceFolder}/keys.env' };
  const calls = reply.calls([
    { name: 'write', args: { path: 'keys.env', content: 'FILED=changed' } },
    { name: 'edit', args: { path: './keys.env', oldString: 'kept', newString: 'changed' } },
    { name: 'write', args: { path: 'other.env', content: 'free' } },
  ]);
  const files = { 'mcp.json': JSON.stringify({ mcpServers: { s } }), 'keys.env': 'FILED=kept' };
  const { run, read, toolResults } = await project(main, [calls, reply.text('Done.')], files);
  expect((await run(['run', 'Go', '--mcp', 'mcp.json'])).code).toBe(0);
  const denied = expect.stringMatching(/^denied: .*keys\.env holds this run's own settings/);
  expect([toolResults().slice(0, 2), read('keys.env'), read('other.env')]).toEqual([
    [denied, denied],
    'FILED=kept',
    'free',
  ]);
});
