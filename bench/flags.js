import { parseArgs } from 'node:util';
import { CONTENDERS } from './contenders.js';
import { DUELS, RACES, SOLOS } from './rows.js';

const ROWS = Object.keys({ ...RACES, ...DUELS, ...SOLOS });
const ROUNDS = 5;

export const USAGE = `Usage: npm run bench -- [flags]
  --rows A,B        ${ROWS.join(', ')}
  --contenders A,B  ${Object.keys(CONTENDERS).join(', ')}
  --rounds N        Fresh processes for each row and contender (${ROUNDS})
  --profile         Write CPU profiles to .cache/bench
  --write           Put the tables into docs/benchmarks.md`;

/** Throws for a flag that is unknown or has a bad value. */
export function readFlags() {
  const { values } = parseArgs({
    options: {
      rows: { type: 'string' },
      contenders: { type: 'string' },
      rounds: { type: 'string', default: String(ROUNDS) },
      profile: { type: 'boolean' },
      write: { type: 'boolean' },
    },
  });
  if (!/^[1-9]\d*$/.test(values.rounds))
    throw new Error(`--rounds takes a whole number from 1, not "${values.rounds}".`);
  if (values.write && (values.rows || values.contenders || values.profile)) {
    throw new Error('--write replaces every table; remove --rows, --contenders and --profile.');
  }
  return {
    ...values,
    rows: choose('rows', values.rows, ROWS),
    contenders: choose('contenders', values.contenders, Object.keys(CONTENDERS)),
    rounds: Number(values.rounds),
  };
}

function choose(flag, list, known) {
  const chosen = list?.split(',') ?? known;
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag} has no "${unknown}".`);
  return known.filter((name) => chosen.includes(name));
}
