import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { agent } from 'loopchart';
import { postgresStore } from 'loopchart/postgres';
import { scriptedModel } from 'loopchart/testing';
import { expect, it, onTestFinished } from 'vitest';
import { describeWith } from '../live/services.js';
import { bundleProgram } from '../support/bundle.js';
import { newDatabase } from '../support/postgres.js';
import { tempFolder } from '../support/temp.js';
import { saved } from './support.js';

const [SENDERS, THREADS, MESSAGES, KILLS_EACH] = [4, 50, 5, 5];
const range = (length) => Array.from({ length }, (_, index) => index);

/** Runs a sender to its end. Its first lives are cut short by SIGKILL, each a moment after so many outcomes. */
async function runSender(program, args, lives) {
  for (const [outcomes, delayMs] of [...lives, []]) {
    const child = fork(program, args.map(String), { execArgv: [] });
    onTestFinished(() => void child.kill('SIGKILL'));
    let count = 0;
    child.on('message', () => ++count === outcomes && setTimeout(() => child.kill('SIGKILL'), delayMs));
    expect(await once(child, 'exit')).toEqual(outcomes ? [null, 'SIGKILL'] : [0, null]);
  }
}

describeWith('postgres', 'four processes that are killed at random', (serverUrl) => {
  it('deliver 1,000 messages to 50 threads once and in order, and repeat no effect', { timeout: 900_000 }, async () => {
    const [url, ledger] = [await newDatabase(serverUrl), join(tempFolder(), 'ledger')];
    const program = await bundleProgram(new URL('sender-process.ts', import.meta.url));
    onTestFinished(() => rmSync(dirname(program), { recursive: true }));
    writeFileSync(ledger, '');
    const life = fc.tuple(fc.integer({ min: 5, max: 35 }), fc.nat(60));
    const livesOf = (seed) => fc.sample(fc.noBias(life), { seed, numRuns: KILLS_EACH });
    await Promise.all(
      range(SENDERS).map((sender) => runSender(program, [url, ledger, sender, THREADS, MESSAGES], livesOf(sender))),
    );

    const lines = readFileSync(ledger, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const noted = (kind) => lines.filter(([what]) => what === kind).map(([, id]) => id);
    const [ran, approved] = [new Set(noted('ran')), new Set(noted('approved'))];
    expect(ran.size).toBe(noted('ran').length);
    expect(new Set(lines.flatMap(([, , status]) => status ?? []))).toEqual(new Set(['done', 'pending']));

    const store = postgresStore(url);
    onTestFinished(() => store.close());
    const seen = { messages: 0, steered: 0, paid: 0, interrupted: 0 };
    for (const index of range(THREADS)) {
      const thread = agent('clerk').thread(`thread-${index}`, { ...scriptedModel([]).options, store });
      const [messages, events] = [await thread.messages(), (await saved(thread)).map(({ event }) => event)];
      const ids = messages.filter(({ by }) => by === 'person').map(({ id }) => id);
      for (const sender of range(SENDERS)) {
        const prefix = `${index}-${sender}-`;
        expect(ids.filter((id) => id.startsWith(prefix))).toEqual(range(MESSAGES).map((count) => prefix + count));
      }
      expect(events.filter(({ type }) => type === 'message').map(({ id }) => id)).toEqual(ids);

      // The scripted model calls a tool for each message that it reads.
      const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
      expect(calls.map(({ id }) => id)).toEqual(ids);
      for (const { id, function: call } of calls) {
        const { content } = messages.find(({ tool_call_id }) => tool_call_id === id);
        const isPaid = call.name === 'pay' && ran.has(id);
        if (content.includes('interrupted')) seen.interrupted += 1;
        else expect(ran.has(id), `${id}: ${content}`).toBe(content === 'ok');
        if (isPaid) expect(approved).toContain(id);
        seen.paid += Number(isPaid);
      }
      expect(await thread.state()).toMatchObject({ status: expect.stringMatching(/idle|pending/), queued: [] });
      seen.messages += ids.length;
      seen.steered += events.filter(({ type }) => type === 'steered').length;
    }
    expect(seen.messages).toBe(1000);
    expect(Math.min(seen.steered, seen.paid, seen.interrupted)).toBeGreaterThan(0);
  });
});
