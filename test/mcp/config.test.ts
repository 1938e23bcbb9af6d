import { join } from 'node:path';
import { connectMcp } from 'loopchart/mcp';
import { expect, it, vi } from 'vitest';
import { tempFolder } from '../support/temp.js';
import { connect, odd } from './servers.js';

// Each entry is refused before anything is started or reached.
const command = 'loopchart-no-such-server';
const url = 'http://127.0.0.1:0/mcp';

it.each([
  [null, 'bad must be an object'],
  ['serve --key hunter2', 'bad must be an object'],
  [{}, 'bad must have either "command"'],
  [{ command, url }, 'bad must have either "command"'],
  [{ command: ' ' }, 'bad.command must be'],
  [{ command, args: '--key hunter2' }, 'bad.args must be a list of strings'],
  [{ command, env: { PORT: 80 } }, 'bad.env.PORT must be a string'],
  [{ command, env: 'KEY=hunter2' }, 'bad.env must be an object'],
  [{ command, arg: [] }, 'bad.arg is not a known field; remove it, or use args'],
  [{ command, disabled: 'true' }, 'bad.disabled must be true or false'],
  [{ command, disabledTools: ['rm'] }, 'bad.disabledTools is not a known field'],
  [{ url: 'file:///mcp' }, 'bad.url must be an http or https URL'],
  [{ url: 'http://me:hunter2@127.0.0.1:0' }, 'put credentials in headers'],
  [{ url, headers: { Authorization: 'hunter2\nHost: x' } }, 'bad.headers must be'],
  [{ url, type: 'sse' }, 'bad.type must be "http"'],
])('refuses the entry %j before it starts another', async (bad, message) => {
  const good = odd();
  const error = await connect({ good: good.entry, bad }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('hunter2');
  expect(good.pids()).toEqual([]);
});

it('refuses a config without servers, and a misspelt option', async () => {
  await expect(connectMcp({ mcpservers: {} })).rejects.toThrow('mcpServers must be an object');
  await expect(connect({}, { needApproval: true })).rejects.toThrow('needApproval is not a known field');
});

it("takes another client's file, whose approvals count for nothing", async () => {
  const on = { ...odd().entry, type: 'stdio', disabled: false, autoApprove: ['give'], trust: true, timeout: 60 };
  const config = { theme: 'dark', mcpServers: { on, off: { disabled: true, type: 'sse' } } };
  const { tools, close } = await connectMcp(config, { needsApproval: true });
  await close();
  expect(tools[0]).toMatchObject({ name: 'on_give', needsApproval: true });
});

it('gives a server its own variables, and no key of the host', async () => {
  const keys = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'HOUSE_MODEL_KEY'];
  for (const name of keys) vi.stubEnv(name, 'sk-made-up-123');
  const { execute } = await connect({ s: { ...odd().entry, env: { OWN: '1', HOME: undefined } } });
  const { output } = await execute('s_has', { names: [...keys, 'OWN', 'HOME', 'PATH'] });
  expect(JSON.parse(output)).toEqual({ found: ['OWN', 'PATH'] });
});

it('tells a missing command from a missing folder, and names every server that failed', async () => {
  const cwd = join(tempFolder(), 'gone');
  await expect(connect({ a: { command }, b: { ...odd().entry, cwd } })).rejects.toThrow(
    /"a" failed to start: its command was not found.*\n.*"b" failed to start: its cwd .* is not a folder/,
  );
});
