// Records what the scenarios do now: `npm run record -- [NAME...]`. It adds the scenarios that have no record, and
// replaces only the records that are named. It never writes stored-v1.json, which stands for users' stored runs.
import { readRecords, readVersion1, writeRecords } from './fixtures.js';
import { observe, resumeAll } from './play.js';
import { SCENARIOS } from './scenarios/index.js';

const named = process.argv.slice(2);
const unknown = named.find((name) => !(name in SCENARIOS));
if (unknown) throw new Error(`There is no scenario "${unknown}"; give its whole name, in quotes.`);

async function update(file, names, record) {
  const before = readRecords(file);
  const after = {};
  for (const name of names) {
    const isKept = name in before && !named.includes(name);
    after[name] = isKept ? before[name] : await record(name);
    if (!isKept) console.log(`${file}: ${name}`);
  }
  writeRecords(file, after);
}

const version1 = readVersion1();
await update('behaviour', Object.keys(SCENARIOS), async (name) => (await observe(SCENARIOS[name])).behaviour);
await update('resumed-v1', Object.keys(version1), (name) => resumeAll(SCENARIOS[name], version1[name]));
