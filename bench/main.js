import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { readFlags, USAGE } from './flags.js';
import { report } from './report.js';
import { DUELS, RACES, SOLOS } from './rows.js';

const PAGE = new URL('../docs/benchmarks.md', import.meta.url);
const PROFILES = fileURLToPath(new URL('../.cache/bench', import.meta.url));
const MARKED = /(?<=<!-- bench:start -->\n).*(?=<!-- bench:end -->)/s;
const WORKER_TIMEOUT_MS = 1_800_000;

function fail(message) {
  console.error(message);
  process.exit(1);
}

let flags;
try {
  flags = readFlags();
} catch (error) {
  fail(`${error.message}\n\n${USAGE}`);
}
const { rows, contenders, rounds, profile, write } = flags;

async function inFreshProcess(name, input) {
  const profiling = ['--cpu-prof', `--cpu-prof-dir=${PROFILES}`, `--cpu-prof-name=${name}.cpuprofile`];
  const startedAt = performance.now();
  const worker = fork(new URL('worker.js', import.meta.url), [JSON.stringify(input)], {
    execArgv: ['--expose-gc', ...(profile ? profiling : [])],
    // No key, proxy or tracing switch of the caller's reaches a contender.
    env: { NODE_ENV: 'production' },
    timeout: WORKER_TIMEOUT_MS,
  });
  let result;
  worker.on('message', (message) => (result = message));
  const [code, signal] = await once(worker, 'close');
  if (code !== 0 || !result) fail(`${name} gave no result; it ended with ${signal ?? `code ${code}`}.`);
  console.error(`  ${name} took ${((performance.now() - startedAt) / 1000).toFixed(1)} s`);
  return result;
}

const races = {};
const raceRows = rows.filter((row) => row in RACES);
for (let round = 0; round < rounds && raceRows.length > 0; round++) {
  console.error(`Round ${round + 1} of ${rounds}`);
  // The order rotates, so that no contender always goes first.
  const order = contenders.map((_, place) => contenders[(place + round) % contenders.length]);
  for (const row of raceRows) {
    races[row] ??= Object.fromEntries(contenders.map((name) => [name, []]));
    for (const contender of order) {
      races[row][contender].push(await inFreshProcess(`${row}-${contender}`, { ...RACES[row].input, contender }));
    }
  }
}

const duels = {};
for (const row of rows.filter((name) => name in DUELS)) {
  duels[row] = [];
  for (const contender of ['loopchart', DUELS[row].rival]) {
    duels[row].push(await inFreshProcess(`${row}-${contender}`, { ...DUELS[row].input, contender }));
  }
}

const solos = {};
for (const row of rows.filter((name) => name in SOLOS)) solos[row] = await inFreshProcess(row, SOLOS[row].input);

const tables = report({ races, duels, solos, contenders, rounds });
console.log(`\n${tables}`);
if (write) {
  const page = readFileSync(PAGE, 'utf8');
  if (!MARKED.test(page)) fail('docs/benchmarks.md lacks <!-- bench:start --> and <!-- bench:end -->; put them back.');
  writeFileSync(
    PAGE,
    page.replace(MARKED, () => `\n${tables}\n\n`),
  );
}
