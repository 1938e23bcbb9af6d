import type { ReactElement } from 'react';
import type { Run, Step } from '../model/run.js';
import { Chart } from './chart.js';

export function Charts({ run, cursor }: { run: Run; cursor: number }): ReactElement {
  return <Chart definition={run.definition} step={run.steps[cursor] as Step} />;
}
