import { shape } from '../internal/check.js';
import type { PassFunction } from './pass.js';
import { COMBINATOR_FIELDS, type CombinatorOptions, runChart } from './run-chart.js';
import { createWhileMachine, WHILE_FIELDS, type WhileOptions } from './while-machine.js';

/** A loop around an app. It is an app itself, so loops nest, and an outer loop's cancel reaches the inner one. */
export type Middleware<Env> = (env: Env, ctx?: { signal?: AbortSignal }) => Promise<Env>;

const someOptions = shape({ ...WHILE_FIELDS, ...COMBINATOR_FIELDS });

/**
 * Do-while middleware: runs `app(env)`, repeats while `condition(env)` holds, and resolves to the same `env`.
 * If the condition still holds after `maxPasses`, it rejects with a RangeError.
 *
 * @example
 * const drain = loopWhile(sendOne, (env) => env.queue.length > 0, { maxPasses: 100 });
 * await drain({ queue });
 */
export function loopWhile<Env>(
  app: PassFunction<Env, unknown>,
  condition: PassFunction<Env, unknown>,
  options: WhileOptions & CombinatorOptions = {},
): Middleware<Env> {
  someOptions(options, 'loopWhile: options');
  const { maxPasses, signal, inspect } = options;
  const machine = createWhileMachine(app, condition, { maxPasses });
  return async (env, ctx) => {
    const { exit } = await runChart(machine, { env }, [signal, ctx?.signal], inspect);
    if (exit !== 'exhausted') return env;
    throw new RangeError(
      `The condition still holds after maxPasses (${maxPasses}) passes; ` +
        'raise maxPasses, or see that the app ends the loop.',
    );
  };
}
