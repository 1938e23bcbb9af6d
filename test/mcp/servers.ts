import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createToolkit } from 'loopchart';
import { connectMcp } from 'loopchart/mcp';
import { expect, onTestFinished } from 'vitest';
import { eventually, expectGone } from '../node/workspace.js';
import { tempFolder } from '../support/temp.js';

const node = (...args) => ({ command: process.execPath, args });

export const official = (name, ...args) =>
  node(createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`), ...args);

export const listing = (...tools) => ({
  tools: tools.map((tool) => ({
    inputSchema: { type: 'object' },
    ...(typeof tool === 'string' ? { name: tool } : tool),
  })),
});

/** An entry for odd-server.mjs, and what that server has noted so far. */
export function odd(plan = {}) {
  const log = join(tempFolder(), 'log');
  const notes = () =>
    existsSync(log)
      ? readFileSync(log, 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : [];
  const heard = (method) => notes().filter((note) => note.method === method);
  const pids = () => notes().flatMap(({ pid }) => pid ?? []);
  return {
    entry: node(fileURLToPath(new URL('odd-server.mjs', import.meta.url)), JSON.stringify({ ...plan, log })),
    heard,
    pids,
    hears: (method) => eventually(() => heard(method)[0] ?? expect.fail(`no ${method} yet`)),
    async expectAllGone() {
      expect(pids()).toHaveLength(1 + (plan.children?.length ?? 0));
      await Promise.all(pids().map(expectGone));
    },
  };
}

export async function connect(mcpServers, options = {}) {
  const warnings = [];
  const mcp = await connectMcp({ mcpServers }, { onWarning: (message) => warnings.push(message), ...options });
  onTestFinished(mcp.close);
  const toolkit = await createToolkit({ builtins: false, extraTools: mcp.tools });
  const execute = (...call) => toolkit.execute(...call);
  return { ...mcp, warnings, execute, names: mcp.tools.map(({ name }) => name) };
}

export async function listen(handle) {
  const http = createServer(handle).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const kill = () => {
    http.close();
    http.closeAllConnections();
  };
  onTestFinished(kill);
  return { url: `http://127.0.0.1:${http.address().port}/mcp`, kill };
}
