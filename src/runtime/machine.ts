import { LOCAL_ACTORS } from '../actors/local-actors.js';
import { memoized } from '../internal/memoized.js';
import type { LoopInput } from '../machines/events.js';
import { createLoopChart, type LoopChart } from '../machines/loop.js';
import type { Shape } from '../machines/policy.js';
import type { Provisions } from '../machines/scope.js';
import { withRulesBeside } from '../rules/beside.js';
import { persistingAsCheckpoint } from './persistence.js';
import { type RunHandle, type StartOptions, startRun } from './start-run.js';

const MAX_CHARTS = 256;
const charts = new Map<string, LoopChart>();

/** A machine that carries its agent with it, for whoever makes its actors. */
export function buildMachine(provisions: Provisions): LoopChart {
  const chart = createLoopChart(provisions.policy.shape, LOCAL_ACTORS, provisions);
  return persistingAsCheckpoint(withRulesBeside(chart, provisions.services?.rulebook?.rules ?? []), provisions);
}

/** The chart for a host that gives each run its provisions. It holds nothing of any agent, so it is built once. */
export const sharedChart = memoized((shape: Shape): LoopChart => {
  const key = JSON.stringify(shape);
  const known = charts.get(key);
  if (known) return known;
  if (charts.size >= MAX_CHARTS) charts.clear();
  const chart = createLoopChart(shape, LOCAL_ACTORS);
  charts.set(key, chart);
  return chart;
});

/** Starts a run on the chart that agents of its shape share. */
export function startShared(provisions: Provisions, input: LoopInput, options?: StartOptions): RunHandle {
  return startRun(sharedChart(provisions.policy.shape), input, { provisions, ...options });
}
