import type { Status } from '../../domain/outcome.js';
import type { Guardrail } from '../../guards/guardrails.js';
import { someText } from '../../internal/check.js';
import { agentOf, anAgentUnderTest } from '../agent-under-test.js';
import { ledgers } from '../coverage/visits.js';
import { judgeSamples, pairOf, runnableOf, type Sample } from '../judge-samples.js';
import { samplesOf } from '../sample-calls.js';
import { watchedForState } from '../watch-guardrails.js';
import { Cues } from './cues.js';
import { GuardrailMemory } from './guardrail-memory.js';
import { type Plan, play } from './play.js';
import { rehearse, type Take } from './rehearsal.js';
import type { Cast } from './scene.js';
import { type Parts, scriptedParts } from './scripted-parts.js';
import { search } from './search.js';
import { type LoopPath, type LoopPathsOptions, REAL_PARTS } from './types.js';

const someLoopPathsOptions = anAgentUnderTest(REAL_PARTS, { prompt: someText });

/**
 * Walks an agent's own machine, and gives scenarios that together take every transition that it can reach.
 * The model is scripted, and so is each other part that `real` does not name.
 *
 * @example
 * for (const path of await loopPaths({ agent, toolkit, calls })) it(path.description, () => path.run());
 */
export async function loopPaths(given: LoopPathsOptions): Promise<LoopPath[]> {
  someLoopPathsOptions(given, 'loopPaths');
  const parts = scriptedParts(given, new Cues(() => {}));
  checkRealParts(given, parts);
  const { agent, assertStateless } = watchedForState(given);
  const cast = await castOf({ ...given, agent }, parts);
  const rehearsal = rehearse(cast, parts.actors);
  const { machine } = rehearsal;
  const takes = search(rehearsal);
  assertStateless();
  const seen = new Map<string, number>();

  return takes.map((take): LoopPath => {
    const { state, context, steps } = take;
    const cause = state === 'pending' ? 'awaitingAnswer' : context.stop?.cause;
    const words = describe(take);
    const count = (seen.get(words) ?? 0) + 1;
    seen.set(words, count);
    const summary = {
      description: count > 1 ? `${words} (${count})` : words,
      status: state as Status,
      cause,
      commands: [...new Set(steps.flatMap(({ move }) => move.command ?? []))],
    } as const;
    const plan: Plan = { ...summary, given, machine, epoch: cast.epoch, steps };
    const visited = new Set<string>();
    const path: LoopPath = {
      ...summary,
      async run(options = {}) {
        const { outcome, visits } = await play(plan, options);
        for (const id of visits) visited.add(id);
        return outcome;
      },
    };
    ledgers.set(path, { machine, cast, visited });
    return path;
  });
}

function describe({ state, context: { stop }, story }: Take): string {
  return `${state}${stop ? ` (${stop.cause})` : ''}: ${story.join('; ') || 'the run starts'}`;
}

async function castOf(given: LoopPathsOptions, parts: Parts): Promise<Cast> {
  const { policy, bench } = parts;
  let name = 'unknown_tool';
  while (bench.toolkit.get(name)) name += '_';
  const guardrails = (): readonly Guardrail[] => agentOf(given).spec.guardrails ?? [];
  const [filler, ...samples] = await judgeSamples([{ name }, ...samplesOf(given, bench.toolkit)], guardrails, bench);
  const runnable = runnableOf(samples);
  return {
    policy,
    memory: new GuardrailMemory(guardrails),
    prompt: given.prompt ?? 'A scripted prompt.',
    epoch: Date.now(),
    samples,
    runnable: runnable[0],
    pair: pairOf(runnable, guardrails),
    filler: filler as Sample,
    hasUntrippedGuardrail: policy.guardrails.some((_, index) => !samples.some(({ deniedBy }) => deniedBy === index)),
    maxCallsPerReply: bench.limits.maxCallsPerReply,
    hasCompletion: bench.verify !== undefined,
    toolHook: (['beforeTool', 'afterTool'] as const).find((hook) => bench.hooks[hook]),
    mayNeedApproval: bench.toolkit.tools().some((tool) => tool.needsApproval),
  };
}

function checkRealParts({ real = [], options = {} }: LoopPathsOptions, { bench }: Parts): void {
  if (real.includes('fetch') && options.provider)
    throw new TypeError('options.provider has no fetch to run; remove "fetch" from `real`.');
  const absent = (['store', 'waitFor'] as const).find((part) => real.includes(part) && !bench[part]);
  if (absent) throw new TypeError(`\`real\` names "${absent}", but there is no options.${absent}; pass it.`);
}
