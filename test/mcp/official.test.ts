import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { play, toolOutputs } from '../support/loop.js';
import { tempFolder } from '../support/temp.js';
import { connect, official } from './servers.js';

it('holds the filesystem server to validation, guardrails and approvals, whatever its annotations say', async () => {
  const root = realpathSync(tempFolder());
  const { tools, warnings } = await connect({ fs: official('filesystem', root) }, { needsApproval: true });
  const write = (name) => reply.call('fs_write_file', { path: join(root, name), content: 'hi' });
  const { outcome, loop } = await play(
    [
      reply.call('fs_write_file', { path: 7 }),
      write('denied'),
      write('allowed'),
      reply.call('fs_read_text_file', { path: join(root, 'allowed') }),
      reply.text('ok'),
    ],
    { tools, spec: { guardrails: [({ args }) => (args.path.endsWith('denied') ? 'not there' : 'allow')] } },
  );
  const approve = ({ checkpoint, requests }) =>
    loop.resume(checkpoint, { answers: [{ id: requests[0].id, ok: true }] });

  expect(existsSync(join(root, 'allowed'))).toBe(false);
  const beforeRead = await approve(outcome);
  expect(beforeRead.status).toBe('pending');
  expect(readFileSync(join(root, 'allowed'), 'utf8')).toBe('hi');
  expect(toolOutputs((await approve(beforeRead)).result.messages)).toEqual([
    expect.stringContaining('Invalid arguments for fs_write_file'),
    'denied: not there',
    expect.stringContaining('Successfully wrote'),
    'hi',
  ]);
  expect(existsSync(join(root, 'denied'))).toBe(false);
  expect(tools.filter((tool) => tool.idempotent)).toEqual([]);
  expect(warnings).toEqual([]);
});

it("starts a server in its cwd, and passes on a tool's own error", async () => {
  const cwd = realpathSync(tempFolder());
  const { execute } = await connect({ fs: { ...official('filesystem', '.'), cwd } });
  expect((await execute('fs_list_allowed_directories')).output).toContain(cwd);
  expect(await execute('fs_read_text_file', { path: join(cwd, 'missing') })).toEqual({
    output: expect.stringContaining('ENOENT'),
    isError: true,
  });
});

it("reads each kind of the everything server's results", async () => {
  const { execute, warnings } = await connect({ all: official('everything', 'stdio') });
  expect(await execute('all_echo', { message: 'hé 🙂' })).toEqual({ output: 'Echo: hé 🙂', isError: false });

  const image = await execute('all_get-tiny-image');
  const bytes = Buffer.from(image.metadata.content[0].data, 'base64');
  expect(bytes.toString('latin1', 1, 4)).toBe('PNG');
  expect(image.output).toContain(`\n[image: image/png, ${bytes.length} bytes]\n`);
  expect(image.parts).toEqual([{ type: 'image', mimeType: 'image/png', data: bytes.toString('base64') }]);

  const resource = async (resourceType) => (await execute('all_get-resource-reference', { resourceType })).output;
  expect(await resource('Text')).toMatch(/\[resource: demo:\S+, text\/plain]\nResource 1/);
  expect(await resource('Blob')).toMatch(/\[resource: demo:.* \d+ bytes, not shown]/);
  expect((await execute('all_get-resource-links', { count: 1 })).output).toContain('[link: demo://');

  const weather = await execute('all_get-structured-content', { location: 'Chicago' });
  expect(weather.metadata.structuredContent).toEqual(JSON.parse(weather.output));
  expect(warnings).toEqual([expect.stringMatching(/"simulate-research-query" .* left out.* MCP task/)]);
});
