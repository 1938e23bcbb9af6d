// Runs or resumes a long job against a server, and notes each page that it reads.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, createToolkit, loadCheckpoint } from 'loopchart';
import { sqliteStore } from 'loopchart/sqlite';
import { pageOf, reader, SOUL, TASK } from './job.js';

const [folder, baseUrl, mode] = process.argv.slice(2);
const store = sqliteStore(join(folder, 'runs.db'));
const read = reader(({ page }) => {
  appendFileSync(join(folder, 'pages'), `${page}\n`);
  return pageOf(page, 4000);
});
const loop = agent('reader', { soul: SOUL, budget: { maxTurns: 1000 } }).loop(
  { baseUrl, model: 'scripted', apiKey: 'scripted-api-key', store, compaction: true },
  await createToolkit({ builtins: false, extraTools: [read] }),
);
const { status, result } =
  mode === 'run' ? await loop.run(TASK, { runId: 'job' }) : await loop.resume(await loadCheckpoint(store, 'job'));
const whole = result.toolCalls.filter(({ args, output }) => output === pageOf(args.page, 4000)).length;
console.log(JSON.stringify({ status, turns: result.turns, whole, promptTokens: result.usage.promptTokens }));
store.close();
