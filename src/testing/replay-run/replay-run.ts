import type { Outcome } from '../../domain/outcome.js';
import { anObject, anything, listOf, shape, someText } from '../../internal/check.js';
import { defined } from '../../internal/json.js';
import { randomId } from '../../internal/random-id.js';
import { BUILTINS, toolkitOf } from '../../tools/toolkit.js';
import { readHistory } from '../../transcript/history.js';
import { type AgentUnderTest, anAgentUnderTest } from '../agent-under-test.js';
import { logOf } from '../backtest/sources.js';
import { assertInvariants, traceRecorder } from '../invariants/index.js';
import { Walk } from '../paths/walk.js';
import type { WorldOptions } from '../world/build.js';
import type { Cue, Gate } from '../world/gates.js';
import { World } from '../world/world.js';
import { dueMove, toolCue, verifierCue } from './cues.js';
import { type CallsMade, callsMadeIn, type RecordedRun } from './recorded-run.js';

/** What a run did when it was played again. */
export interface ReplayedRun extends CallsMade {
  outcome: Outcome;
  /** Throws if the model's script was not followed, or if a verdict or a cue went unused. */
  assertDone: () => void;
}

/** A recorded run has its answers as cues and no summaries, and its script is written for the default style. */
const LEFT_OUT = ['waitFor', 'compaction', 'style', 'store'];

const aRecordedRun = shape(
  {
    model: anObject,
    prompt: anything,
    history: anything,
    earlier: listOf(anObject),
    results: listOf(
      shape({ id: someText, output: anything, isError: anything, metadata: anObject, asks: anything, jobs: anything }, [
        'id',
      ]),
    ),
    verdicts: listOf(anObject),
    cues: listOf(anObject),
  },
  ['model'],
);

/**
 * Plays a recorded run against an agent as it is today. The agent's schemas, guardrails, rules, approvals, hooks and
 * budgets are real. Its model, tools and team members are not, so nothing is sent, stored or run.
 *
 * @example
 * const model = scriptedModel([reply.call('pay', { sum: 900 }, { id: 'a' }), reply.text('I may not.')]);
 * const { denied } = await replayRun({ agent: clerk, toolkit }, { model, prompt: 'Pay 900.' });
 */
export async function replayRun(subject: AgentUnderTest, recorded: RecordedRun): Promise<ReplayedRun> {
  anAgentUnderTest([], {})(subject, 'replayRun: subject');
  aRecordedRun(recorded, 'replayRun: recorded');
  const { model, prompt, history } = recorded;
  const [cues, verdicts] = [[...(recorded.cues ?? [])], [...(recorded.verdicts ?? [])]];
  const results = new Map(recorded.results?.map((result) => [result.id, result]));
  const { inspect, traces } = traceRecorder();
  const world = await new World(worldFor(subject, recorded)).open({ inspect, epoch: Date.now() });
  const walk = new Walk(world);
  let replies = 0;

  const cueFor = ({ actor, input }: Gate): Cue => {
    if (actor === 'callModel') replies++;
    if (actor === 'verify' && recorded.verdicts && world.subject.spec.completion?.verify)
      return verifierCue(verdicts.shift());
    return input?.callKey ? toolCue(world, results.get(input.id as string)) : {};
  };
  const nextMove = (): (() => unknown) | undefined => {
    if (world.snapshot.status !== 'active') return undefined;
    const cued = cues[0] && dueMove(cues[0], { replies, results: walk.results, state: world.state }, world);
    if (cued) return cues.shift() && cued;
    if (world.isPaused) return undefined;
    const work = world.gates.waiting.filter(({ actor }) => actor !== 'runJob');
    // A call with no result ends last, since it may have been cut off by a cancel that follows the others.
    const gate = work.find(({ input }) => results.has(input?.id as string)) ?? work[0];
    if (gate) return () => gate.open(cueFor(gate));
    if (world.clock.next) return () => world.clock.fireNext();
    throw new Error(`The run waits in ${world.state}, and the recorded run has no cue that ends the wait.`);
  };

  try {
    await walk.make({ make: () => world.start().send(defined({ type: 'run', prompt, history }) as never) });
    for (let make = nextMove(); make; make = nextMove()) await walk.make({ make });
  } finally {
    world.kill();
  }
  const { invariants } = world.subject;
  if (invariants.length > 0) assertInvariants(traces(), invariants);

  return {
    outcome: walk.outcome as Outcome,
    ...callsMadeIn(traces()[0] ?? { steps: [] }),
    assertDone() {
      model.assertDone();
      if (cues[0]) throw new Error(`The run never came to this cue: ${JSON.stringify(cues[0])}`);
      if (verdicts[0]) throw new Error(`The run never asked for this verdict: ${JSON.stringify(verdicts[0])}`);
    },
  };
}

function worldFor(subject: AgentUnderTest, { model, earlier, history = [] }: RecordedRun): WorldOptions {
  const log = earlier && logOf(earlier, 'replayRun: recorded.earlier', { instructions: [] });
  return {
    ...subject,
    toolkit: subject.toolkit ?? toolkitOf(BUILTINS),
    real: ['hooks', 'inputGuardrails', 'verifier'],
    overrides: { fetch: model.fetch, retryBaseMs: 1, ...Object.fromEntries(LEFT_OUT.map((name) => [name, undefined])) },
    branch: log && { log: [...log, { type: 'run', runId: randomId() }], turns: 0 },
    past: log ?? readHistory(history, 'history').map((message) => ({ type: 'history', message })),
  };
}
