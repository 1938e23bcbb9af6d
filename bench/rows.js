import { amount, count } from './format.js';
import { SHORT_RUN } from './task.js';

const RUNS = 10_000;
const CONCURRENT_RUNS = 1000;
const LENGTHS = [100, 1000];
const MESSAGES = [10, 100];
/** The smallest object takes this much, so less than this a run is no object kept for each. */
const LEAK_BYTES = 16;

/** The default transport pays for the SDK's work on each request. */
const SDK_ALLOWANCE = { loopchart: 1.25 };

const perTurn = ({ runMs }) => (runMs * 1000) / SHORT_RUN.turns;
const shortRuns = { probe: 'runs', warmUp: { runs: 300, capMs: 10_000 }, sample: { runs: 300, capMs: 3000 } };

/**
 * Work that every contender does, by the name that `--rows` takes. `input` goes to the probe, and each of `lines`
 * reads one figure from its result. `rival` is whom loopchart must match, or come within `maxRatios` of, by contender.
 */
export const RACES = {
  turn: {
    input: { ...shortRuns, shape: SHORT_RUN },
    lines: [
      { label: 'A turn of a 10-turn run', unit: 'µs', read: perTurn, rival: 'framework', maxRatios: SDK_ALLOWANCE },
    ],
  },
  streamed: {
    input: { ...shortRuns, shape: { ...SHORT_RUN, stream: true } },
    lines: [
      {
        label: 'A turn of a 10-turn run, streamed',
        unit: 'µs',
        read: perTurn,
        rival: 'framework',
        maxRatios: SDK_ALLOWANCE,
      },
    ],
  },
  long: {
    input: {
      probe: 'runs',
      warmUp: { runs: 5, capMs: 8000 },
      sample: { runs: 5, capMs: 3000 },
      shape: { ...SHORT_RUN, turns: 200, resultBytes: 1000, stream: true },
    },
    lines: [
      { label: '200 turns with 1 KB results, streamed', unit: 'ms', read: ({ runMs }) => runMs, rival: 'framework' },
    ],
  },
  delta: {
    input: {
      probe: 'runs',
      warmUp: { runs: 20, capMs: 4000 },
      sample: { runs: 30, capMs: 2000 },
      shape: { ...SHORT_RUN, turns: 1, deltas: 5000, stream: true },
    },
    lines: [
      {
        label: 'A text delta, in a reply of 5,000',
        unit: 'µs',
        read: ({ runMs }) => (runMs * 1000) / 5000,
        rival: 'hand',
      },
    ],
  },
  import: {
    input: { probe: 'start' },
    lines: [
      { label: 'Import and set-up', unit: 'ms', read: ({ setUpMs }) => setUpMs, rival: 'framework' },
      { label: 'Import, set-up and a first run', unit: 'ms', read: ({ answeredMs }) => answeredMs },
    ],
  },
};

/** Work for loopchart alone, done once. `judge` turns the probe's result into lines of the table. */
export const SOLOS = {
  bundle: {
    input: { probe: 'bundle' },
    judge: ({ eager, smallPage, sdk, styles }) => [
      atMost("What a browser loads with `transport: 'fetch'`, gzipped", eager, 80),
      { label: 'The same for `agent`, `createToolkit` and `defineTool` alone', figure: amount(smallPage / 1000, 'kB') },
      { label: 'What the default transport adds at its first request', figure: amount(sdk / 1000, 'kB') },
      {
        label: 'What the other two styles add together, each at its first request',
        figure: amount(styles / 1000, 'kB'),
      },
    ],
  },
  fresh: {
    input: { probe: 'fresh', warmUps: 10, batches: 45, runs: 10 },
    judge: ({ reused, agentRun, newLoop }) => [
      growth('A 10-turn run, from a reused `Loop` to `agent.run`', [reused, agentRun], 'ms', 1.1),
      growth('A 10-turn run, from a reused `Loop` to a new one', [reused, newLoop], 'ms', 1.1),
    ],
  },
  turns: tenfold('turns', 1000, 'turns'),
  approvals: tenfold('approvals', 100, 'calls a reply, with approvals'),
  jobs: tenfold('jobs', 100, 'calls a reply, with jobs'),
  pending: {
    input: { probe: 'pending', runs: RUNS },
    judge: ({ bytesEach }) => [atMost(`Heap of each of ${count(RUNS)} runs resting in \`pending\``, bytesEach, 30)],
  },
  finished: {
    input: { probe: 'finished', warmUps: 4000, runs: RUNS, batches: 5 },
    judge: ({ bytesEach }) => [
      {
        label: `Heap growth over ${count(RUNS)} finished runs`,
        figure: `${amount(bytesEach, 'B')} a run`,
        target: `under ${LEAK_BYTES} B a run`,
        isMet: bytesEach < LEAK_BYTES,
      },
    ],
  },
  proof: {
    input: { probe: 'proof' },
    judge: ({ ms, states }) => [
      {
        label: `CPU time to prove 3 claims of 10 rules over 15 tools, ${count(states)} states`,
        figure: amount(ms, 'ms'),
        target: 'under 10 s',
        isMet: ms < 10_000,
      },
    ],
  },
  concurrent: {
    input: { probe: 'concurrent', runs: CONCURRENT_RUNS },
    judge: ({ finished, mixedUp }) => [
      {
        label: `${count(CONCURRENT_RUNS)} concurrent runs against a loopback server`,
        figure: `${count(finished)} finished, ${count(mixedUp)} mixed up`,
        target: 'all finish, none mixed up',
        isMet: finished === CONCURRENT_RUNS && mixedUp === 0,
      },
    ],
  },
  compaction: {
    input: { probe: 'compaction', turns: 500, windowTokens: 16_000, resultSizes: [2000, 4000, 8000] },
    judge: ({ jobs }) =>
      jobs.map(({ resultBytes, tokens, repeated, summaries }) => ({
        label: `500 turns with ${resultBytes / 1000} kB results, in a 16,000-token window`,
        figure: `${count(tokens)} tokens sent, ${((repeated / tokens) * 100).toFixed(1)}% repeated, ${summaries} summaries`,
        target: '80% repeated at least',
        isMet: repeated / tokens >= 0.8,
      })),
  },
  flat: {
    input: { probe: 'length', lengths: LENGTHS },
    judge: ({ cpuUs, stored, inspected }) => [
      flat("The loop's own CPU time", cpuUs, 'µs', 1.25),
      flat('Stored bytes', stored, 'B', 1.05),
      flat('Inspection bytes', inspected, 'B', 1.05),
    ],
  },
};

/** Work that loopchart and one `rival` each do once. `judge` turns their two results into lines of the table. */
export const DUELS = {
  conversation: {
    input: { probe: 'conversation', lengths: MESSAGES },
    rival: 'langchain',
    judge: (ours, theirs) => [
      ...MESSAGES.flatMap((length, at) => [
        {
          label: `CPU time a message, in ${length} with 1 KB results`,
          figures: [ours, theirs].map(({ cpuMs }) => amount(cpuMs[at], 'ms')),
          target: 'a quarter at most',
          isMet: ours.cpuMs[at] <= theirs.cpuMs[at] / 4,
        },
        {
          label: `Stored bytes a message, in ${length}`,
          figures: [ours, theirs].map(({ stored }) => amount(stored[at] / 1000, 'kB')),
          target: 'under 5 kB',
          isMet: ours.stored[at] < 5000,
        },
      ]),
      {
        label: `Stored bytes a message, from ${MESSAGES.join(' to ')}`,
        figures: [ours, theirs].map(({ stored: [short, long] }) => `${(long / short).toFixed(2)}×`),
        target: '1.1× at most',
        isMet: ours.stored[1] <= 1.1 * ours.stored[0],
      },
    ],
  },
};

function atMost(label, bytes, maxKb) {
  return { label, figure: amount(bytes / 1000, 'kB'), target: `${maxKb} kB at most`, isMet: bytes <= maxKb * 1000 };
}

function tenfold(work, size, what) {
  const label = `A run, from ${count(size)} to ${count(10 * size)} ${what}`;
  return {
    input: { probe: 'tenfold', work, size },
    judge: ({ smallMs, largeMs }) => [growth(label, [smallMs, largeMs], 'ms', 12)],
  };
}

function flat(what, figures, unit, maxRatio) {
  return growth(`${what} a turn, from ${LENGTHS.map(count).join(' to ')} turns`, figures, unit, maxRatio);
}

function growth(label, [before, after], unit, maxRatio) {
  return {
    label,
    figure: `${amount(before, unit)} to ${amount(after, unit)}, ${(after / before).toFixed(2)}×`,
    target: `${maxRatio}× at most`,
    isMet: after / before <= maxRatio,
  };
}
