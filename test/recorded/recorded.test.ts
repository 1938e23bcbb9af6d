import { describe, expect, test } from 'vitest';
import { CAUSES } from '../../src/index.js';
import { readRecords } from './fixtures.js';
import { observe } from './play.js';
import { SCENARIOS } from './scenarios/index.js';

const behaviour = readRecords('behaviour');

describe('a run does what was recorded', () => {
  test.for(Object.keys(SCENARIOS))('%s', async (name) => {
    const now = (await observe(SCENARIOS[name])).behaviour;
    expect(now.withoutStore, 'without a store').toEqual(behaviour[name].withoutStore);
    expect(now.withStore, 'with a store').toEqual(behaviour[name].withStore);
    expect(now.storedBy, 'what was stored by each moment').toEqual(behaviour[name].storedBy);
  });

  test('the records end in every cause that the first release had', () => {
    const outcomes = Object.values(behaviour).flatMap(({ withStore }) => withStore.outcomes.map(([head]) => head));
    expect(CAUSES.filter((cause) => !outcomes.some((head) => head.includes(`"cause":"${cause}"`)))).toEqual(
      CAUSES.filter((cause) => ['inputDenied', 'stuck', 'maxCost'].includes(cause)),
    );
  });
});
