// Prints the size of a recording of 1,000 scripted turns, in each version of the format and as an exported page.
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agent, createToolkit, defineTool, type ModelReply, type Provider } from 'loopchart';
import { recordingToHtml, recordTo } from 'loopchart/node';

const TURNS = 1000;
const RUNS = [
  { name: '1 call a turn, results of 4 characters', maxCalls: 1, resultChars: 4 },
  { name: '1 call a turn, results of 200 characters', maxCalls: 1, resultChars: 200 },
  { name: '1 to 3 calls a turn, results of 1,000 characters', maxCalls: 3, resultChars: 1000 },
];

let count = 0;
/** A text that no other shares anything with, since a repeated one would flatter version 2. */
const fresh = (chars: number): string =>
  createHash('shake256', { outputLength: chars / 2 })
    .update(String(count++))
    .digest('hex');
const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

function replyOf(turn: number, maxCalls: number): ModelReply {
  const usage = { promptTokens: 200 * turn, completionTokens: turn % 90, totalTokens: 200 * turn + (turn % 90) };
  if (turn === TURNS) return { message: { role: 'assistant', content: 'Done.' }, usage };
  const calls = Array.from({ length: 1 + (turn % maxCalls) }, () => ({
    id: `call_${fresh(24)}`,
    type: 'function' as const,
    function: { name: 'read', arguments: JSON.stringify({ path: fresh(30), line: turn }) },
  }));
  return { message: { role: 'assistant', content: null, tool_calls: calls }, usage };
}

const folder = mkdtempSync(join(tmpdir(), 'loopchart-'));
for (const [at, { name, maxCalls, resultChars }] of RUNS.entries()) {
  const [old, now] = [join(folder, `${at}-1.jsonl`), join(folder, `${at}-2.jsonl`)];
  const recorders = [recordTo(old, { version: 1 }), recordTo(now)];
  let turn = 0;
  const provider: Provider = { name: 'scripted', complete: async () => replyOf(++turn, maxCalls) };
  const read = defineTool({ name: 'read', description: 'Reads a file.', run: () => fresh(resultChars) });
  const { turns } = await agent('reader').run('Read on.', {
    provider,
    model: 'scripted',
    maxTurns: TURNS,
    toolkit: await createToolkit({ extraTools: [read] }),
    inspect(event) {
      for (const recorder of recorders) recorder.inspect(event);
    },
  });
  for (const recorder of recorders) recorder.close();
  const sizes = [statSync(old).size, statSync(now).size, recordingToHtml(readFileSync(now, 'utf8')).length];
  const [first, second, page] = sizes.map(megabytes);
  console.log(`${turns} turns, ${name}: version 1 ${first}, version 2 ${second}, page ${page}`);
}
rmSync(folder, { recursive: true });
