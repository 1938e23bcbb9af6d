import type { Cause } from '../../domain/outcome.js';
import { excerpt } from '../../internal/text.js';
import { InvariantError, type Trace } from '../invariants/index.js';
import { judgeSamples, type Sample, trialOf } from '../judge-samples.js';
import { checkToolNames, samplesOf } from '../sample-calls.js';
import { watchForState } from '../watch-guardrails.js';
import { playable, ruledOutBy, type Scenario, tokensCosting } from '../world/scenario.js';
import { World } from '../world/world.js';
import { loadFastCheck, scenarios } from './arbitrary.js';
import { ExplorationError } from './exploration-error.js';
import { type ExploreOptions, someExploreOptions } from './options.js';
import { prune } from './prune.js';
import { scenarioPlayer } from './replay.js';

/** What an exploration that found nothing has seen, to judge how much that is worth. */
export interface Exploration {
  seed: number;
  runs: number;
  /** How many runs came to each ending. */
  endings: Partial<Record<Cause | 'done', number>>;
  /** The tools that never started. Each needs a sample in `calls` that its schema and the guardrails accept. */
  neverStarted: string[];
}

/**
 * Runs an agent's real machine through random scenarios, with a scripted model and a simulated clock, and checks the
 * invariants on each. It rejects with an `ExplorationError` that holds a shrunk scenario, as a test to paste.
 * It needs the package fast-check.
 *
 * @example
 * await explore({ agent: releaser, toolkit, calls: [{ name: 'test' }, { name: 'deploy' }], invariants: [testedFirst] });
 */
export async function explore(given: ExploreOptions): Promise<Exploration> {
  someExploreOptions(given, 'explore');
  const { texts = [], without = [], mayNeverStart = [], runs = 200 } = given;
  const { seed = Math.floor(Math.random() * 2 ** 31) } = given;
  const { onRuling, assertStateless } = watchForState(given);
  const trial = trialOf({ ...given, onRuling });
  const { subject } = await new World(given).open();
  const { spec, toolkit } = subject;
  const calls = samplesOf(given, toolkit);
  checkToolNames(mayNeverStart, toolkit, 'mayNeverStart');
  const tools = toolkit.tools().map(({ name }) => name);
  const play = scenarioPlayer({ ...given, onRuling });
  const fc = await loadFastCheck();

  const seen: Exploration = { seed, runs, endings: {}, neverStarted: tools };
  let failure: { error: InvariantError; scenario: Scenario } | undefined;
  const tried = new Set<string>();
  const fails = async (drawn: Scenario): Promise<boolean> => {
    const scenario = playable(drawn);
    // Shrinking comes upon the same scenario many times, and one that it has left behind is no improvement.
    const key = JSON.stringify(scenario);
    if (failure && tried.has(key)) return false;
    tried.add(key);
    try {
      count(seen, await play(scenario));
      return false;
    } catch (error) {
      if (!(error instanceof InvariantError)) throw error;
      // Shrinking must not slip from the failure that was found to another.
      if (failure && failure.error.invariant !== error.invariant) return false;
      failure = { error, scenario };
      return true;
    }
  };

  const arbitrary = scenarios(fc, {
    calls,
    texts,
    without: [...without, ...ruledOutBy(subject).keys()],
    budgets: [spec.budget?.maxTokens ?? [], tokensCosting(subject) ?? []].flat(),
  });
  const property = fc.asyncProperty(arbitrary, async (scenario) => !(await fails(scenario)));
  // State that one scenario leaves behind shows in how the samples are judged before and after.
  const samples = await judgeSamples(trial, calls);
  // Unbiased, since fast-check would otherwise favour the short scenarios, which find least.
  const { failed, errorInstance } = await fc.check(property, { seed, numRuns: runs, unbiased: true });
  if (failure) await prune(failure.scenario, fails);
  await judgeSamples(trial, calls);
  assertStateless();
  if (failed) throw failure ? new ExplorationError(failure.error, failure.scenario, seed) : errorInstance;
  for (const name of seen.neverStarted) if (!mayNeverStart.includes(name)) warnOfUntested(name, samples);
  return seen;
}

function warnOfUntested(tool: string, samples: Sample[]): void {
  const own = samples.filter(({ name }) => name === tool);
  let why = `Its sample got ${JSON.stringify(excerpt(own[0]?.output ?? '', 200))}; add one to \`calls\` that can run`;
  if (own.length === 0) why = 'Add a sample of it to `calls`';
  if (own.some(({ starts }) => starts)) why = 'Raise `runs`';
  console.warn(
    `loopchart: explore never started ${tool}, so no invariant about it was tested. ${why}, or name it in \`mayNeverStart\`.`,
  );
}

function count(seen: Exploration, { steps }: Trace): void {
  const ending = steps.filter((step) => step.type === 'ending').find(({ status }) => status !== 'pending');
  const cause = ending ? (ending.cause ?? 'done') : 'awaitingAnswer';
  seen.endings[cause] = (seen.endings[cause] ?? 0) + 1;
  seen.neverStarted = seen.neverStarted.filter(
    (name) => !steps.some((step) => step.type === 'toolStart' && step.name === name),
  );
}
