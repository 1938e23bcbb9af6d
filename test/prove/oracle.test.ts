// Rules are drawn as plain tables, so that the oracle shares no code with the library, nor with XState.
import fc from 'fast-check';
import { prove, replay } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { about, machine } from './support.js';

const TOOLS = ['edit', 'test', 'deploy'];
const EVENTS = [...TOOLS.flatMap((tool) => [tool, `${tool}.done`, `${tool}.error`]), 'loop.message', 'loop.answer'];

const aRow = fc.uniqueArray(fc.tuple(fc.constantFrom(...EVENTS), fc.nat(2)), { maxLength: 4, selector: ([e]) => e });
const aTable = fc.record({
  rows: fc.tuple(aRow, aRow, aRow).map((rows) => rows.map((row) => Object.fromEntries(row))),
  finishes: fc.oneof(fc.constant([]), fc.subarray([0, 1, 2])),
});

const machineOf = ({ rows, finishes }, index) =>
  machine(
    `m${index}`,
    Object.fromEntries(
      rows.map((row, at) => {
        const on = Object.fromEntries(Object.entries(row).map(([event, to]) => [event, `s${Number(to)}`]));
        return [`s${at}`, { on, tags: finishes.includes(at) ? ['mayFinish'] : [] }];
      }),
    ),
  );

const lets = ({ rows }, at, tool) => tool in rows[at] || !rows.some((row) => tool in row);
const ends = ({ finishes }, at) => finishes.length === 0 || finishes.includes(at);
const after = (tables, states, events) =>
  tables.map(({ rows }, index) => events.reduce((at, event) => rows[at][event] ?? at, states[index]));

/** The states after exactly 0, 1, 2… moves, for as many moves as there are states. The claim is the last table. */
function layers(rules, tables, from) {
  const found = [[from]];
  for (let moves = 0; moves < 3 ** tables.length; moves++) {
    const next = found
      .at(-1)
      .flatMap((states) => [
        after(tables, states, ['loop.message']),
        after(tables, states, ['loop.answer']),
        ...allowed(rules, states).flatMap((tool) =>
          ['done', 'error'].map((end) => after(tables, states, [tool, `${tool}.${end}`])),
        ),
      ]);
    found.push([...new Map(next.map((states) => [states.join(), states])).values()]);
  }
  return found;
}

const allowed = (rules, states) => TOOLS.filter((tool) => rules.every((table, at) => lets(table, states[at], tool)));
const isOver = (tables, states) => after(tables, states, ['loop.answer']).every((at, index) => ends(tables[index], at));

function oracle(rules, claim) {
  const first = (tables) => after(tables, [0, 0, 0], ['loop.message']);
  const broken = layers(rules, [...rules, claim], first([...rules, claim])).findIndex((layer) =>
    layer.some(
      (states) =>
        allowed(rules, states).some((tool) => !lets(claim, states.at(-1), tool)) ||
        (isOver(rules, states) && !isOver([claim], states.slice(-1))),
    ),
  );
  if (broken >= 0) return { kind: 'brokenClaim', length: broken + 1 };
  const reached = layers(rules, rules, first(rules));
  const canFinish = (from) => layers(rules, rules, from).some((layer) => layer.some((each) => isOver(rules, each)));
  const stuck = reached.findIndex((layer) => !layer.every(canFinish));
  if (stuck >= 0) return { kind: 'deadEnd', length: stuck };
  const all = reached.flat();
  const neverAllowed = TOOLS.filter((tool) => !all.some((states) => allowed(rules, states).includes(tool)));
  return { kind: 'proved', states: new Set(all.map(String)).size, neverAllowed };
}

const lengthOf = ({ turns }) =>
  turns.reduce(
    (sum, { calls, fault, interruptions = [] }) => sum + (fault ? 0 : (calls?.length ?? 1)) + interruptions.length,
    0,
  );

/** A claim is most often broken at once, unless it is close to a rule. */
const aCase = fc
  .tuple(fc.array(aTable, { minLength: 1, maxLength: 2 }), aTable, fc.nat(3))
  .map(([rules, other, row]) => {
    const rows = rules[0].rows.map((own, at) => (at === row ? other.rows[at] : own));
    return { rules, claim: { ...rules[0], rows } };
  });

/** With attempts to spare, a run can go on after any final reply. */
const completion = { verify: () => ({ ok: true }), maxAttempts: 9 };

it('agrees with brute force on the verdict, the states and the length of the scenario', async () => {
  const kinds = new Set();
  for (const { rules, claim } of fc.sample(aCase, { seed: 1, numRuns: 150, unbiased: true })) {
    const more = { claims: [machineOf(claim, 9)], options: { toolConcurrency: 1 } };
    const found = await prove(about({ rules: rules.map(machineOf), completion }, more)).then(
      ({ states, neverAllowed }) => ({ kind: 'proved', states, neverAllowed }),
      ({ kind, scenario, message }) => (kind ? { kind, length: lengthOf(scenario) } : message),
    );
    expect(found, JSON.stringify({ rules, claim })).toEqual(oracle(rules, claim));
    kinds.add(found.kind);
  }
  expect(kinds.size).toBe(3);
}, 60_000);

it('proves no claim that the real machine breaks with calls side by side, and confirms all that it finds', async () => {
  const aCall = fc.record({ name: fc.constantFrom(...TOOLS), fault: fc.constantFrom(undefined, 'toolFails') });
  const aTurn = fc.record({
    calls: fc.array(aCall, { minLength: 2, maxLength: 3 }),
    order: fc.array(fc.nat(2), { maxLength: 2 }),
    interruptions: fc.array(fc.record({ by: fc.constantFrom('crash', 'message'), after: fc.nat(8) }), { maxLength: 1 }),
  });
  let proved = 0;
  for (const [seed, { rules, claim }] of fc.sample(aCase, { seed: 2, numRuns: 40, unbiased: true }).entries()) {
    const options = about({ rules: rules.map(machineOf) }, { claims: [machineOf(claim, 9)] });
    const error = await prove(options, { allowDeadEnds: true }).then(
      () => undefined,
      (thrown) => thrown,
    );
    if (error) expect(error.kind, error.message).toBe('brokenClaim');
    if (error) continue;
    proved++;
    for (const turns of fc.sample(fc.array(aTurn, { minLength: 3, maxLength: 3 }), { seed, numRuns: 4 })) {
      await replay(options, { store: true, turns });
    }
  }
  expect(proved).toBeGreaterThan(10);
}, 60_000);
