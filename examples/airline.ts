// Proves claims about an airline agent's policy, then backtests it on a file of conversations.
// Usage: npx tsx examples/airline.ts [FILE]. The file is JSON, or gzipped JSON if its name ends in .gz.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { backtest, prove } from 'loopchart/testing';
import { z } from 'zod';
import { calls, claims } from './airline/claims.js';
import { airline } from './airline/policy.js';

const messages = z.array(z.looseObject({}));
const conversations = z.array(
  z.union(
    [
      messages.transform((traj) => ({ traj, reward: undefined })),
      z.object({ traj: messages, reward: z.number().optional() }),
    ],
    {
      error: 'Each conversation must be a list of messages, or { traj, reward } with such a list as its traj.',
    },
  ),
);

function refuse(error: unknown): never {
  const why = error instanceof z.ZodError ? z.prettifyError(error) : String(error);
  console.error(`Cannot read the conversations: ${why}`);
  process.exit(2);
}

function read(path: string | URL): z.infer<typeof conversations> {
  try {
    const bytes = readFileSync(path);
    return conversations.parse(
      JSON.parse(new TextDecoder().decode(String(path).endsWith('.gz') ? gunzipSync(bytes) : bytes)),
    );
  } catch (error) {
    return refuse(error);
  }
}

// The conversations that come with the example were written for it. No model had them.
const [file] = process.argv.slice(2);
const past = read(file ?? new URL('airline/transcripts.json', import.meta.url));
const transcripts = past.map(({ traj }) => traj);

const { states, neverAllowed } = await prove({ agent: airline, calls, claims });
assert.deepEqual(neverAllowed, []);
console.log(`Proved over ${states} states:\n${claims.map(({ id }) => `  ${id}`).join('\n')}\n`);

// #region backtest
const isError = (output: string): boolean => output.startsWith('Error');
const denials = await backtest({ agent: airline, transcripts, isError }).catch(refuse);
// #endregion

const flaggedBy = new Map<string, Set<number>>();
for (const { by, transcript } of denials) flaggedBy.set(by, (flaggedBy.get(by) ?? new Set<number>()).add(transcript));
const flagged = new Set(denials.map(({ transcript }) => transcript));
console.log(`It would deny ${denials.length} calls, in ${flagged.size} of ${past.length} conversations.`);
for (const [by, indexes] of flaggedBy) console.log(`  ${by}: ${[...indexes].join(', ')}`);

if (past.some(({ reward }) => reward !== undefined)) {
  const successes = past.flatMap(({ reward }, index) => (reward === 1 ? index : []));
  const among = successes.filter((index) => flagged.has(index)).length;
  const others = `${successes.length - among} of the other ${past.length - flagged.size}`;
  console.log(`${among} of those ${flagged.size} had succeeded, against ${others}.`);
}

if (!file) {
  assert.deepEqual(
    denials.map(({ transcript, name }) => `${transcript} ${name}`),
    ['1 cancel_reservation', '2 update_reservation_flights', '3 book_reservation', '4 cancel_reservation'],
  );
}
