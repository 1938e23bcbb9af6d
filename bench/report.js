import { arch, availableParallelism, cpus, totalmem, type } from 'node:os';
import { CONTENDERS } from './contenders.js';
import { amount, table } from './format.js';
import { median } from './meters.js';
import { installedVersion, PINNED } from './packages.js';
import { DUELS, RACES, SOLOS } from './rows.js';

const RIVALS = { framework: 'the best framework', hand: 'by hand' };
const FRAMEWORKS = Object.keys(CONTENDERS).filter((name) => CONTENDERS[name].isFramework);
const NO_TARGET = ['none', ''];
const verdict = (isMet) => (isMet ? 'met' : '**missed**');

/** Markdown for `races`, which holds each round's result by row and contender, and for `duels` and `solos`, by row. */
export function report({ races, duels, solos, contenders, rounds }) {
  const lines = Object.entries(races).flatMap(([row, results]) =>
    RACES[row].lines.map((line) => ({
      ...line,
      lessWarm: contenders.filter((name) => results[name].some(({ isLessWarm }) => isLessWarm)),
      samples: Object.fromEntries(contenders.map((name) => [name, results[name].map(line.read)])),
    })),
  );
  const ours = contenders.filter((name) => CONTENDERS[name].isOurs);
  const soloLines = Object.entries(solos).flatMap(([row, result]) => SOLOS[row].judge(result));
  return [
    table(
      [`CPU time, median of ${rounds}`, ...contenders.map((name) => CONTENDERS[name].label)],
      lines.map(({ label, unit, samples, lessWarm }) => [
        label,
        ...contenders.map((name) => summary(samples[name], unit) + (lessWarm.includes(name) ? ' †' : '')),
      ]),
    ),
    lines.some(({ lessWarm }) => lessWarm.length > 0) && '† Its warm-up met the cap on CPU time, so it ran less warm.',
    table(
      ['Ratio of medians', 'Contender', '÷ by hand', '÷ best framework', 'Target', 'Result'],
      contenders.length > ours.length ? lines.flatMap((line) => ours.map((name) => ratios(line, name))) : [],
    ),
    ...Object.entries(duels).map(([row, results]) =>
      table(
        [`A saved ${row}`, 'loopchart', CONTENDERS[DUELS[row].rival].label, 'Target', 'Result'],
        DUELS[row]
          .judge(...results)
          .map(({ label, figures, target, isMet }) => [label, ...figures, target, verdict(isMet)]),
      ),
    ),
    table(
      ['loopchart alone', 'Measured', 'Target', 'Result'],
      soloLines.map(({ label, figure, target, isMet }) => [
        label,
        figure,
        ...(target ? [target, verdict(isMet)] : NO_TARGET),
      ]),
    ),
    machine(),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function summary(samples, unit) {
  const spread = (Math.max(...samples) - Math.min(...samples)) / 2 / median(samples);
  return amount(median(samples), unit) + (samples.length > 1 ? ` ±${Math.round(spread * 100)}%` : '');
}

function ratios({ label, rival, maxRatios, samples }, ours) {
  const maxRatio = maxRatios?.[ours] ?? 1;
  const target = `${maxRatio === 1 ? 'no slower than' : `at most ${maxRatio}×`} ${RIVALS[rival]}`;
  const ratioTo = (name) => median(samples[ours]) / median(samples[name]);
  const present = FRAMEWORKS.filter((name) => name in samples);
  const [best] = present.toSorted((a, b) => ratioTo(b) - ratioTo(a));
  const rivals = rival === 'hand' ? ['hand'] : FRAMEWORKS;
  const isMissed = rivals.some((name) => name in samples && ratioTo(name) > maxRatio);
  // To beat some of the frameworks is not yet to beat the best.
  const result = isMissed || rivals.every((name) => name in samples) ? verdict(!isMissed) : 'rivals left out';
  return [
    label,
    CONTENDERS[ours].label,
    samples.hand ? ratioTo('hand').toFixed(2) : '',
    best ? `${ratioTo(best).toFixed(2)} (${CONTENDERS[best].label})` : '',
    ...(rival ? [target, result] : NO_TARGET),
  ];
}

function machine() {
  const versions = (names, from) => names.map((name) => `\`${name}\` ${installedVersion(name, from)}`).join(', ');
  const hardware = `${cpus()[0]?.model ?? 'an unknown CPU'}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    `Measured on ${hardware}, ${type()} ${arch()}, Node ${process.versions.node}.`,
    `loopchart ran on ${versions(['xstate', 'openai'], '..')}.`,
    `The benchmark's packages: ${versions(Object.keys(PINNED))}.`,
  ].join('\n');
}
