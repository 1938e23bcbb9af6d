import { describe, expect, test } from 'vitest';
import { readRecords, readVersion1 } from './fixtures.js';
import { resumeAll } from './play.js';
import { SCENARIOS } from './scenarios/index.js';

describe('version 1 resumes as was recorded, from every prefix and checkpoint', () => {
  const resumed = readRecords('resumed-v1');
  const version1 = readVersion1();

  test.for(Object.keys(version1))('%s', async (name) => {
    expect(await resumeAll(SCENARIOS[name], version1[name])).toEqual(resumed[name]);
  });
});
