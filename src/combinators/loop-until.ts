import { shape } from '../internal/check.js';
import { COMBINATOR_FIELDS, type CombinatorOptions, runChart } from './run-chart.js';
import { createUntilMachine, UNTIL_FIELDS, type UntilOptions } from './until-machine.js';

const someOptions = shape({ ...UNTIL_FIELDS, ...COMBINATOR_FIELDS }, Object.keys(UNTIL_FIELDS));

/**
 * Steps a state until `done` holds or `maxIters` steps have run, and resolves to the last state either way.
 * To learn which it was, use `createUntilMachine`.
 *
 * @example
 * await loopUntil(40, { maxIters: 10, step: (n) => n / 2, done: (n) => n < 1 }); // 0.625
 */
export async function loopUntil<State>(init: State, options: UntilOptions<State> & CombinatorOptions): Promise<State> {
  someOptions(options, 'loopUntil: options');
  const { maxIters, step, done, signal, inspect } = options;
  const { state } = await runChart(createUntilMachine({ maxIters, step, done }), { state: init }, [signal], inspect);
  return state;
}
