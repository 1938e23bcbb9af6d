import { fromPromise } from 'xstate';
import { verify } from '../actors/verify.js';
import type { Outcome, RunResult } from '../domain/outcome.js';
import { aFunction, anObject, someText } from '../internal/check.js';
import { defined } from '../internal/json.js';
import type { LoopActors } from '../machines/actor-types.js';
import { foreignStopMeta } from '../machines/endings.js';
import { createLoopChart } from '../machines/loop.js';
import { wordStop } from '../machines/outcome.js';
import type { Policy } from '../machines/policy.js';
import { addUsage } from '../transcript/reply.js';
import type { Completion } from '../verifiers/verifier.js';
import { boundsOf } from './assemble.js';
import { drive } from './drive.js';
import { aCompletion } from './spec.js';

/** The work of all attempts, and how the gate ended. */
export type GatedResult = RunResult & Pick<Outcome, 'attempts' | 'stoppedBy'>;

/**
 * Puts the completion gate around any function that runs an agent. Each `ask` is one attempt; after a failed verdict
 * its prompt holds the task and the reason. A result that is not `done` comes back unverified, with its own status.
 *
 * @example
 * const result = await runGated((prompt) => myAgent.ask(prompt), 'Fix the build.', { verify, maxAttempts: 3 });
 */
export async function runGated(
  ask: (prompt: string) => Promise<RunResult>,
  prompt: string,
  completion?: Completion,
): Promise<GatedResult> {
  aFunction(ask, 'ask');
  someText(prompt, 'prompt');
  if (completion !== undefined) aCompletion(completion, 'completion');
  let work: RunResult | undefined;
  const judge = { verify: completion?.verify.bind(completion), secrets: [] };

  // To the chart, a whole attempt is one model call that makes no tool call.
  const actors: Pick<LoopActors, 'callModel' | 'verify'> = {
    callModel: fromPromise(async ({ input }) => {
      const result: RunResult & Pick<Outcome, 'stoppedBy'> = await ask(
        work ? `${prompt}\n\n${input.messages.at(-1)?.content as string}` : prompt,
      );
      anObject(result, 'The result of ask');
      if ('result' in result) throw new TypeError('ask gave an Outcome; return its `result`.');
      work = work ? joined(work, result) : result;
      if (stoppedShort(result)) throw new Error(result.stoppedBy ?? result.limit ?? result.status);
      return { message: { role: 'assistant', content: 'answered' } };
    }),
    verify: fromPromise(({ signal }) => verify(judge, work as RunResult, signal)),
  };
  const bounds = boundsOf({ completion }, { retries: 0 });
  const policy: Policy = {
    agent: 'gate',
    model: 'unknown',
    stream: false,
    now: () => Date.now(),
    isDurable: false,
    waitsInline: false,
    idempotentTools: [],
    tools: [],
    memberTools: [],
    guardrails: [],
    bounds,
    scrub: (value) => value,
  };
  const { outcome, context } = await drive(createLoopChart(policy, actors as LoopActors), { prompt });

  const { status, attempts, stoppedBy, result } = outcome;
  if (work && stoppedShort(work) && context.stop) {
    return { ...work, attempts, stoppedBy: wordStop(foreignStopMeta, context.stop, context) };
  }
  return defined({ ...(work ?? { ...result, messages: [] }), status, limit: result.limit, attempts, stoppedBy });
}

function stoppedShort({ status = 'done' }: Partial<RunResult>): boolean {
  return status !== 'done';
}

function joined(earlier: RunResult, later: RunResult): RunResult {
  const toolCalls = [...(earlier.toolCalls ?? []), ...(later.toolCalls ?? [])];
  return defined({
    ...later,
    toolCalls,
    toolCallCount: toolCalls.length,
    turns: (earlier.turns ?? 0) + (later.turns ?? 0),
    usage: earlier.usage ? addUsage(earlier.usage, later.usage) : later.usage,
  });
}
