import { aFunction } from '../internal/check.js';
import { loopWhile, type Middleware } from './loop-while.js';
import type { PassContext, PassFunction } from './pass.js';
import type { CombinatorOptions } from './run-chart.js';
import type { WhileOptions } from './while-machine.js';

interface ToolResultEnv {
  messages?: readonly { role: string }[];
  shouldExit?: unknown;
  currentIteration?: number;
}

/**
 * Repeats `app` while the last of `env.messages` is a tool's and `env.shouldExit` is unset. Each repeat adds 1 to
 * `env.currentIteration`.
 *
 * @example
 * const turn = toolResultLoop(callModelAndTools, { maxPasses: 20 });
 */
export function toolResultLoop<Env extends ToolResultEnv>(
  app: PassFunction<Env, unknown>,
  options?: WhileOptions & CombinatorOptions,
): Middleware<Env> {
  aFunction(app, 'The app');
  // Counted here and not in the condition, which also holds when `maxPasses` or a cancel rules the repeat out.
  const counted = (env: Env, ctx: PassContext): unknown => {
    if (ctx.iteration > 0) env.currentIteration = (env.currentIteration ?? 0) + 1;
    return app(env, ctx);
  };
  return loopWhile(counted, (env) => env.messages?.at(-1)?.role === 'tool' && !env.shouldExit, options);
}

/**
 * Repeats `app` while `env.backgroundJobs` is truthy. An empty list counts as none.
 *
 * @example
 * const session = backgroundJobsLoop(toolResultLoop(callModelAndTools));
 */
export function backgroundJobsLoop<Env extends { backgroundJobs?: unknown }>(
  app: PassFunction<Env, unknown>,
  options?: WhileOptions & CombinatorOptions,
): Middleware<Env> {
  // A boolean, since the jobs may be a promise, which the loop would wait for and take as the answer.
  const hasJobs = ({ backgroundJobs: jobs }: Env): boolean => Boolean(Array.isArray(jobs) ? jobs.length : jobs);
  return loopWhile(app, hasJobs, options);
}
