// One of the senders of processes.test.ts: node sender-process.js URL LEDGER SENDER THREADS MESSAGES
import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, defineTool } from 'loopchart';
import { postgresStore } from 'loopchart/postgres';

const [url, ledger, sender, threads, messages] = process.argv.slice(2);
const note = (...line) => appendFileSync(ledger, `${JSON.stringify(line)}\n`);

/** A scripted model. A message is "TOOL NAME"; each that is new since the last reply gets a call of its tool. */
const provider = {
  name: 'scripted',
  async complete({ messages: seen }) {
    await sleep(10);
    const fresh = seen.slice(seen.findLastIndex(({ role }) => role === 'assistant') + 1);
    const calls = fresh
      .filter(({ role }) => role === 'user')
      .map(({ content }) => content.split(' '))
      .map(([name, of]) => ({ id: of, type: 'function', function: { name, arguments: JSON.stringify({ of }) } }));
    return {
      message: {
        role: 'assistant',
        ...(calls.length > 0 ? { content: null, tool_calls: calls } : { content: 'Done.' }),
      },
    };
  },
};

const effect = (name, needsApproval) =>
  defineTool({
    name,
    description: 'Has a side effect.',
    inputSchema: { type: 'object', properties: { of: { type: 'string' } }, required: ['of'] },
    needsApproval,
    async run({ of }) {
      note('ran', of);
      await sleep(30);
      return 'ok';
    },
  });

const clerk = agent('clerk', { uses: { tools: [effect('ship', false), effect('pay', true)] } });
const store = postgresStore(url);
const lines = readFileSync(ledger, 'utf8').split('\n').filter(Boolean);
const finished = new Set(lines.map((line) => JSON.parse(line)).flatMap(([what, id]) => (what === 'sent' ? id : [])));

async function converse(index) {
  const thread = clerk.thread(`thread-${index}`, { model: 'scripted', provider, store, leaseMs: 2000, pollMs: 100 });
  for (let count = 0; count < Number(messages); count++) {
    const id = `${index}-${sender}-${count}`;
    if (finished.has(id)) continue;
    const mix = index + Number(sender) + count;
    const outcome = await thread.send(`${mix % 3 === 0 ? 'pay' : 'ship'} ${id}`, {
      id,
      whenBusy: mix % 4 === 0 ? 'steer' : 'queue',
    });
    for (const request of outcome.requests ?? []) {
      const ok = index % 5 !== 0;
      if (ok) note('approved', request.call.args.of);
      // Another sender's message or answer may have closed the request.
      await thread
        .answer([{ id: request.id, ok }])
        .catch((error) => error.code === 'unknownRequest' || Promise.reject(error));
    }
    note('sent', id, outcome.status);
    process.send('sent');
  }
  // An earlier life may have been killed after it had saved its answer, and no later message need come to pick that up.
  await thread.resume({ takeOver: false });
}

// A few threads at a time, in the same order in every sender, so that the senders meet.
const waiting = Array.from({ length: Number(threads) }, (_, index) => index).values();
await Promise.all(
  Array.from({ length: 10 }, async () => {
    for (const index of waiting) await converse(index);
  }),
);
await store.close();
process.disconnect();
