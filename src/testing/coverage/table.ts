import type { CoverageTally } from './path-coverage.js';
import type { Reach } from './reach.js';

export function coverageTable(states: CoverageTally, transitions: CoverageTally, advice: Reach['advice']): string {
  const figures = (name: string, { covered, missed, unreachable, percent }: CoverageTally): string =>
    row(name, [covered.length, missed.length, unreachable.length, `${percent}%`]);
  const sections = {
    ...advice,
    Missed: [...states.missed, ...transitions.missed].map(({ label }) => label),
    'Unreachable for this agent': [...states.unreachable, ...transitions.unreachable].map(
      ({ label, reason }) => `${label} (${reason})`,
    ),
  };
  return [
    row('', ['covered', 'missed', 'unreachable', 'coverage']),
    figures('states', states),
    figures('transitions', transitions),
    ...Object.entries(sections).flatMap(([title, lines]) => section(title, lines)),
  ].join('\n');
}

function row(name: string, cells: (string | number)[]): string {
  return name.padEnd(11) + cells.map((cell) => String(cell).padStart(13)).join('');
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', `${title}:`, ...lines.map((line) => `  ${line}`)] : [];
}
