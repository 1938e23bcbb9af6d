import { memoryStore } from 'loopchart';
import { storeContract } from 'loopchart/testing';
import { expect, it } from 'vitest';

async function failures(open, abilities) {
  const failed = [];
  for (const { name, run } of storeContract(open, abilities))
    await run().catch((error) => failed.push(`${name}: ${error.message}`));
  return failed.join('\n');
}

const loading = (change) => (inner) => ({ load: async (id) => change(await inner.load(id)) });
const listing = (change) => (inner) => ({ list: async (query) => change(await inner.list(query)) });
const ignoring = (field) => (inner) => ({ list: (query) => inner.list(query && { ...query, [field]: undefined }) });
const keyedBy = (key) => (inner) => ({
  append: (entry) => inner.append({ ...entry, runId: key(entry.runId) }),
  load: (id) => inner.load(key(id)),
});
const atEnd = async (inner, entry) => inner.append({ ...entry, seq: (await inner.load(entry.runId)).length });

it.each([
  ['ignores seq', (inner) => ({ append: (entry) => atEnd(inner, entry) }), 'appends only at the end'],
  [
    'tests and writes in two steps',
    (inner) => ({
      append: async (entry) =>
        (await inner.load(entry.runId)).length === entry.seq && (await inner.append(entry), true),
    }),
    'rival appends',
  ],
  [
    'takes an equal entry for its own',
    (inner) => ({
      append: async (entry) => (await inner.append(entry)) || (await inner.load(entry.runId))[entry.seq] === entry.data,
    }),
    'already holds',
  ],
  [
    'answers with a row count',
    (inner) => ({ append: async (entry) => Number(await inner.append(entry)) }),
    'appends only',
  ],
  ['gives nothing for an unknown run', loading((all) => (all.length > 0 ? all : undefined)), 'unknown run'],
  ['sorts positions as text', loading((all) => all.toSorted()), 'in order'],
  ['loads one page only', loading((all) => all.slice(0, 100)), 'long run'],
  ['parses the data', loading((all) => all.map((data) => JSON.stringify(JSON.parse(data)))), 'exactly as'],
  ['cuts long data', loading((all) => all.map((data) => data.slice(0, 65_535))), 'exactly as'],
  [
    'hands out its own list',
    (inner) => {
      const list = [];
      return {
        load: async (id) => Object.assign(list, await inner.load(id)),
        append: (entry) => (list.push(entry.data), inner.append(entry)),
      };
    },
    'list of its own',
  ],
  ['ignores case in ids', keyedBy((id) => id.toLowerCase()), 'ids apart'],
  ['ends ids at a NUL', keyedBy((id) => id.split('\0')[0]), 'ids apart'],
  ['loads from one too far', (inner) => ({ loadFrom: (id, seq) => inner.loadFrom(id, seq + 1) }), 'from a position'],
  ['lists the oldest first', listing((runs) => runs.toReversed()), 'most recently'],
  [
    'lists seconds',
    listing((runs) => runs.map((run) => ({ ...run, updatedAt: run.updatedAt / 1000 }))),
    'milliseconds',
  ],
  [
    'forgets when a run began',
    listing((runs) => runs.map((run) => ({ ...run, createdAt: run.updatedAt }))),
    'creation',
  ],
  ['only says that it deleted', () => ({ delete: async () => true }), 'deletes one run'],
  ...['agent', 'status', 'prefix', 'updatedBefore'].map((field) => [
    `ignores ${field}`,
    ignoring(field),
    'every filter',
  ]),
  ...['limit', 'after'].map((field) => [`ignores ${field}`, ignoring(field), 'gives pages']),
])('fails a store that %s', async (_, fault, check) => {
  const open = () => {
    const inner = memoryStore();
    return { ...inner, ...fault(inner) };
  };
  expect(await failures(open, ['loadFrom', 'list', 'search'])).toContain(check);
});

it('passes a store of two methods that is not empty, unless more is claimed for it', async () => {
  const { append, load } = memoryStore();
  expect(await failures(() => ({ append, load }))).toBe('');
  expect(await failures(() => ({ append, load }), ['loadFrom'])).toMatch(
    /^loads the entries.*loadFrom is not a function$/,
  );
});

it('refuses an ability that it does not know', () => {
  expect(() => storeContract(memoryStore, ['paging'])).toThrow(/abilities\[0\] must be "loadFrom" or/);
});
