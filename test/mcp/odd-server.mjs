// A stdio server that misbehaves to order, as the official SDK would not let one. Its argument is a plan, in JSON.
import { spawn } from 'node:child_process';
import { appendFileSync, closeSync } from 'node:fs';
import { createInterface } from 'node:readline';

const plan = JSON.parse(process.argv[2]);
const log = (entry) => appendFileSync(plan.log, `${JSON.stringify(entry)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

log({ pid: process.pid });
for (const options of plan.children ?? []) {
  const child = spawn('/bin/sh', ['-c', 'trap "" TERM; exec sleep 100'], { stdio: 'inherit', ...options });
  child.unref();
  log({ pid: child.pid });
}
if (plan.isStubborn) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}
if (plan.stdout) console.log(plan.stdout);
if (plan.stderr) console.error(plan.stderr);
if (plan.exit !== undefined) process.exit(plan.exit);

const tools = {
  give: ({ result }) => ({ result }),
  answer: (message) => message,
  refuse: () => ({ error: { code: -32603, message: 'the disk is full' } }),
  has: ({ names }) => ({ result: { structuredContent: { found: names.filter((name) => name in process.env) } } }),
  show: () => ({
    result: { structuredContent: { args: process.argv.slice(3), env: process.env, cwd: process.cwd() } },
  }),
  flood: () => ({ result: { content: [{ type: 'text', text: 'x'.repeat(33 * 2 ** 20) }] } }),
  hang() {},
  hangUp: () => closeSync(1),
  die() {
    console.error('out of memory');
    process.exit(7);
  },
};
const pages = plan.pages ?? [{ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) }];
const serverInfo = { name: 'odd', version: '1' };

const methods = {
  initialize: ({ protocolVersion }) => ({ result: { protocolVersion, capabilities: { tools: {} }, serverInfo } }),
  'tools/list': ({ cursor = 0 }) => ({
    result: plan.isEndless ? { tools: [], nextCursor: String(Number(cursor) + 1) } : pages[cursor],
  }),
  'tools/call': ({ name, arguments: args }) =>
    tools[name] ? tools[name](args) : { result: { content: [{ type: 'text', text: `ran ${name}` }] } },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  log({ id, method, params });
  const answer = !plan.isMute && methods[method]?.(params);
  if (answer) send({ id, ...answer });
}
log({ method: 'end of input' });
