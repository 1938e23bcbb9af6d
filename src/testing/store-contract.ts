import { aFunction, listOf, oneOf } from '../internal/check.js';
import type { RunQuery, SearchableStore, Store, StoredRun, StoreEntry } from '../stores/store.js';

/** What a store can do beyond `append` and `load`. `list` includes `delete`, and `search` is `list` with a query. */
export type StoreAbility = 'loadFrom' | 'list' | 'search';

/** One test of a store. `run` rejects, saying what was expected, if the store fails it. */
export interface StoreCheck {
  name: string;
  run: () => Promise<void>;
}

/**
 * The tests that every store must pass, for any test runner. Each calls `open` once, and writes runs under ids of its
 * own, so the store need not be empty. It leaves those runs behind.
 *
 * @example
 * for (const { name, run } of storeContract(() => myStore(), ['loadFrom'])) test(name, run);
 */
export function storeContract(
  open: () => Store | Promise<Store>,
  abilities: readonly StoreAbility[] = [],
): StoreCheck[] {
  aFunction(open, 'storeContract: open');
  listOf(oneOf(Object.keys(ABILITIES)))(abilities, 'storeContract: abilities');
  return [REQUIRED, ...abilities.map((ability) => ABILITIES[ability])]
    .flatMap((checks) => Object.entries(checks))
    .map(([name, check]) => ({ name, run: async () => check(new Subject(await open())) }));
}

/** A store under test. Runs have short names here, and a prefix in the store. */
class Subject {
  readonly prefix = `contract-${crypto.randomUUID()}/`;
  readonly store: Required<SearchableStore>;

  constructor(store: Store) {
    this.store = store as Required<SearchableStore>;
  }

  append(name: string, seq: number, fields: Partial<StoreEntry> = {}): Promise<boolean> {
    return this.store.append({
      runId: this.prefix + name,
      seq,
      data: `[${seq}]`,
      agent: 'a',
      status: 'running',
      ...fields,
    });
  }

  async fill(name: string, entries: readonly string[]): Promise<void> {
    for (const [seq, data] of entries.entries())
      same(await this.append(name, seq, { data }), true, `Appending entry ${seq} of ${JSON.stringify(name)}`);
  }

  load(name: string): Promise<string[]> {
    return this.store.load(this.prefix + name);
  }

  async list(): Promise<StoredRun[]> {
    return (await this.store.list()).filter(({ runId }) => runId.startsWith(this.prefix));
  }

  search(query: RunQuery): Promise<StoredRun[]> {
    return this.store.list({ ...query, prefix: this.prefix + (query.prefix ?? '') });
  }

  names(runs: StoredRun[]): string[] {
    return runs.map(({ runId }) => runId.replace(this.prefix, ''));
  }
}

type Checks = Record<string, (subject: Subject) => Promise<void>>;

const ODD_NAMES = ["'; --", 'a\0b', 'a\0c', '\ud800', '\ud801', '日本\\"', 'x', 'X', 'x ', '\u00e9', 'e\u0301', '../x'];
const numbered = (count: number): string[] => Array.from({ length: count }, (_, seq) => `[${seq}]`);

const REQUIRED: Checks = {
  async 'loads nothing for an unknown run'(subject) {
    same(await subject.load('r'), [], 'Loading an unknown run');
  },
  async 'appends only at the end of a run'(subject) {
    const answers = [];
    for (const [at, seq] of [1, 0, 0, 2, 1, 0].entries())
      answers.push(await subject.append('r', seq, { data: `[${at}]` }));
    same(answers, [false, true, false, false, true, false], 'Appending at 1, 0, 0, 2, 1 and 0');
    same(await subject.load('r'), ['[1]', '[4]'], 'Loading the run');
  },
  async 'refuses an entry that it already holds'(subject) {
    same([await subject.append('r', 0), await subject.append('r', 0)], [true, false], 'Appending one entry twice');
  },
  async 'lets exactly one of several rival appends win'(subject) {
    const rivals = numbered(6);
    for (const seq of [0, 1, 2]) {
      const answers = await Promise.all(rivals.map((data) => subject.append('r', seq, { data })));
      const winners = rivals.filter((_, at) => answers[at]);
      same(winners.length, 1, `Counting the appends that won place ${seq}`);
      same((await subject.load('r')).slice(seq), winners, `Loading place ${seq}`);
    }
  },
  async 'loads a long run whole and in order'(subject) {
    await subject.fill('r', numbered(120));
    same(await subject.load('r'), numbered(120), 'Loading 120 entries');
  },
  async 'keeps data exactly as it was given'(subject) {
    const entries = [
      '{ "b": 1.0,  "a": 2 }',
      JSON.stringify(['\0\ud800', '😀\'"\\\n']),
      JSON.stringify('é'.repeat(1e6)),
    ];
    await subject.fill('r', entries);
    same(await subject.load('r'), entries, 'Loading spaced, odd and large entries');
  },
  async 'keeps runs with similar or odd ids apart'(subject) {
    for (const name of ODD_NAMES) await subject.fill(name, [JSON.stringify(name)]);
    for (const name of ODD_NAMES)
      same(await subject.load(name), [JSON.stringify(name)], `Loading ${JSON.stringify(name)}`);
  },
  async 'gives each load a list of its own'(subject) {
    await subject.fill('r', numbered(1));
    const first = await subject.load('r');
    await subject.append('r', 1);
    same(first, numbered(1), 'An earlier load, after an append,');
  },
};

const ABILITIES: Record<StoreAbility, Checks> = {
  loadFrom: {
    async 'loads the entries from a position on'(subject) {
      const from = (seq: number): Promise<string[]> => subject.store.loadFrom(`${subject.prefix}r`, seq);
      same(await from(0), [], 'Loading an unknown run');
      await subject.fill('r', numbered(12));
      for (const seq of [0, 2, 11, 12, 13]) same(await from(seq), numbered(12).slice(seq), `Loading from ${seq}`);
    },
  },
  list: {
    async 'lists the most recently written run first, with its latest status'(subject) {
      for (const name of ['a', 'b', 'c']) await subject.append(name, 0, { agent: `agent ${name}` });
      await subject.append('b', 1, { agent: 'agent b', status: 'done' });
      await subject.append('a', 0, { status: 'error' });
      const runs = await subject.list();
      same(subject.names(runs), ['b', 'c', 'a'], 'Listing');
      same(
        runs.map(({ agent, status }) => `${agent} ${status}`),
        ['agent b done', 'agent c running', 'agent a running'],
        'Listing',
      );
    },
    async 'lists times in milliseconds, and keeps the time of creation'(subject) {
      await subject.append('r', 0);
      const [before] = await subject.list();
      await new Promise((resolve) => setTimeout(resolve, 5));
      await subject.append('r', 1);
      const [after] = await subject.list();
      same(after?.createdAt, before?.createdAt, 'Listing createdAt after a second write');
      // The store may have a clock of its own.
      const isNow = (time: unknown): boolean => typeof time === 'number' && Math.abs(time - Date.now()) < 86_400_000;
      same([after?.createdAt, after?.updatedAt].map(isNow), [true, true], 'Whether the times are within a day of now');
    },
    async 'lists odd ids as they were given'(subject) {
      for (const name of ODD_NAMES) await subject.append(name, 0);
      same(subject.names(await subject.list()), ODD_NAMES.toReversed(), 'Listing');
    },
    async 'deletes one run, stops its writer, and frees its id'(subject) {
      const remove = (): Promise<boolean> => subject.store.delete(`${subject.prefix}r`);
      for (const name of ['r', 'r2']) await subject.fill(name, numbered(2));
      same([await remove(), await remove()], [true, false], 'Deleting a run twice');
      same(await subject.append('r', 2), false, 'Appending to a deleted run');
      same([await subject.load('r'), await subject.load('r2')], [[], numbered(2)], 'Loading it and another run');
      same(subject.names(await subject.list()), ['r2'], 'Listing');
      await subject.fill('r', ['"new"']);
      same(await subject.load('r'), ['"new"'], 'Loading a new run of the same id');
    },
  },
  search: {
    async 'lists only the runs that fit every filter'(subject) {
      await subject.append('a%1', 0, { agent: 'x', status: 'done' });
      await subject.append('a_2', 0, { agent: 'y\0', status: 'done' });
      await subject.append('A_3', 0, { agent: 'x' });
      const times = (await subject.list()).map(({ updatedAt }) => updatedAt);
      const cases: [RunQuery, string[]][] = [
        [{ agent: 'x' }, ['A_3', 'a%1']],
        [{ agent: 'y\0' }, ['a_2']],
        [{ agent: '' }, []],
        [{ status: 'done' }, ['a_2', 'a%1']],
        [{ agent: 'x', status: 'done', limit: 1 }, ['a%1']],
        [{ prefix: 'a%' }, ['a%1']],
        [{ prefix: 'a_' }, ['a_2']],
        [{ updatedBefore: Math.min(...times) }, []],
        [{ updatedBefore: Math.max(...times) + 1 }, ['A_3', 'a_2', 'a%1']],
      ];
      for (const [query, names] of cases)
        same(subject.names(await subject.search(query)), names, `Listing ${JSON.stringify(query)}`);
    },
    async 'gives pages that neither skip nor repeat a run while others come and go'(subject) {
      for (const name of 'abcde') await subject.append(name, 0);
      const next = (page: StoredRun[]): Promise<StoredRun[]> =>
        subject.search({ limit: 2, after: page.at(-1)?.cursor });
      const first = await next([]);
      for (const name of 'fg') await subject.append(name, 0);
      await subject.store.delete(`${subject.prefix}d`);
      const second = await next(first);
      await subject.append('b', 1);
      const third = await next(second);
      const pages = [first, second, third, await next(third)].map((page) => subject.names(page).join(''));
      same(pages, ['ed', 'cb', 'a', ''], 'Listing in pages of two');
    },
  },
};

function same(actual: unknown, expected: unknown, what: string): void {
  const [got, wanted] = [actual, expected].map((value) => JSON.stringify(value) ?? 'undefined') as [string, string];
  if (got === wanted) return;
  let at = 0;
  while (got[at] === wanted[at]) at++;
  const start = Math.max(0, at - 100);
  const near = (text: string): string =>
    `${start > 0 ? '…' : ''}${text.slice(start, at + 100)}${text.length > at + 100 ? '…' : ''}`;
  throw new Error(`${what} gave ${near(got)}, but should give ${near(wanted)}.`);
}
