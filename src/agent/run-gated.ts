import type { Outcome, RunResult } from '../domain/outcome.js';
import { aFunction, anObject, someText } from '../internal/check.js';
import { copy, defined } from '../internal/json.js';
import { foreignStopMeta } from '../machines/stopping/endings.js';
import { wordStop } from '../machines/stopping/outcome.js';
import type { Provider } from '../providers/provider.js';
import { assemble } from '../runtime/assemble.js';
import { startShared } from '../runtime/machine.js';
import { aCompletion } from '../runtime/spec.js';
import { addUsage } from '../transcript/reply.js';
import type { Completion } from '../verifiers/verifier.js';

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

  // To the chart, a whole attempt is one model call that makes no tool call.
  const provider: Provider = {
    name: 'gate',
    async complete({ messages }) {
      const result: RunResult & Pick<Outcome, 'stoppedBy'> = await ask(
        work ? `${prompt}\n\n${messages.at(-1)?.content as string}` : prompt,
      );
      anObject(result, 'The result of ask');
      if ('result' in result) throw new TypeError('ask gave an Outcome; return its `result`.');
      work = work ? joined(work, result) : result;
      if (stoppedShort(result)) throw new Error(result.stoppedBy ?? result.limit ?? result.status);
      return { message: { role: 'assistant', content: 'answered' } };
    },
  };
  const gate: Completion | undefined = completion && {
    maxAttempts: completion.maxAttempts,
    verify: (_, ctx) => completion.verify(copy(work as RunResult), ctx),
  };
  const provisions = assemble({ name: 'gate', spec: { completion: gate } }, { provider, model: 'unknown', retries: 0 });
  const { outcome, context } = await startShared(provisions, { prompt }).ending;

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
