import { type InspectionEvent, toObserver } from 'xstate';
import { graphOf } from '../../diagram/graph.js';
import type { Outcome } from '../../domain/outcome.js';
import { aDuration, aFunction, type Check, shape } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import type { LoopEvent } from '../../machines/events.js';
import type { LoopMachine } from '../../machines/loop.js';
import { asLoopMachine } from '../../machines/public-view.js';
import { noteVisits, type Visits } from '../coverage/visits.js';
import { assertInvariants, traceRecorder } from '../invariants/index.js';
import type { Step } from './rehearsal.js';
import { gistOf, type Snapshot, stateOf } from './scene.js';
import { Stage } from './stage.js';
import type { LoopPath, LoopPathsOptions, PathRunOptions, PathStep } from './types.js';

const EVENT_CALLBACKS: Record<LoopEvent['type'], Check> = {
  state: aFunction,
  text: aFunction,
  reasoning: aFunction,
  discard: aFunction,
  usage: aFunction,
  retry: aFunction,
  toolCall: aFunction,
  denial: aFunction,
  toolResult: aFunction,
  jobStarted: aFunction,
  jobResult: aFunction,
  verdict: aFunction,
  'loop.pending': aFunction,
  outcome: aFunction,
};

export interface Plan extends Omit<LoopPath, 'run'> {
  given: LoopPathsOptions;
  machine: LoopMachine;
  epoch: number;
  steps: Step[];
}

/** Runs a plan on the real machine. What it visited counts only if all went as planned. */
export async function play(plan: Plan, options: PathRunOptions): Promise<{ outcome: Outcome; visits: Visits }> {
  checkOptions(options, plan.machine);
  const { given, epoch, steps } = plan;
  const visits: Visits = new Set();
  const recorder = traceRecorder();
  const observer = toObserver(given.options?.inspect);
  const stage: Stage = new Stage(given, epoch, options.stepTimeoutMs ?? 30_000, (event: InspectionEvent) => {
    noteVisits(visits, stage.machine, event);
    recorder.inspect(event);
    observer.next?.(event);
  });
  let outcome: Outcome | undefined;
  try {
    if (options.drive) stage.driver = await options.drive(asLoopMachine(stage.machine));
    const lacking = plan.commands.find((command) => typeof stage.driver?.[command] !== 'function');
    if (lacking) throw new TypeError(`The driver has no ${lacking}(); add it, or filter the paths by \`commands\`.`);
    for (const [index, step] of steps.entries()) {
      await take(stage, step).catch((cause: unknown) => {
        throw new Error(`Step ${index + 1} (${step.move.says}) of "${plan.description}": ${messageOf(cause)}`, {
          cause,
        });
      });
      const emitted = stage.emitted.splice(0);
      outcome = emitted.find((event) => event.type === 'outcome')?.outcome;
      await callBack(options, emitted, stage.snapshot);
    }
    if (outcome?.status !== plan.status || outcome.cause !== plan.cause)
      throw new Error(`"${plan.description}" ended as ${outcome?.status} (${outcome?.cause}).`);
    assertInvariants(recorder.traces(), [...(given.invariants ?? [])]);
    return { outcome, visits };
  } finally {
    await stage.close();
  }
}

async function take(stage: Stage, { move, gist }: Step): Promise<void> {
  await stage.make(move);
  const actual = gistOf(stage.snapshot);
  if (actual === gist) return;
  const { stop } = stage.snapshot.context;
  const why =
    stop && 'error' in stop
      ? `It failed with: ${stop.error.message}`
      : 'A real part took another course, or a guardrail or schema judged the same call differently. ' +
        'If guardrails keep state, give `agent` as a function that makes it anew.';
  throw new Error(`expected ${gist}, but the run is in ${actual}. ${why}`);
}

async function callBack({ states, events }: PathRunOptions, emitted: LoopEvent[], snapshot: Snapshot): Promise<void> {
  const step: PathStep = { state: stateOf(snapshot), snapshot };
  for (const event of emitted) await events?.[event.type]?.(event as never, step);
  for (const [name, callback] of Object.entries(states ?? {})) {
    if (name === '*' || `${step.state}.`.startsWith(`${name}.`)) await callback(step);
  }
}

/** A callback under a misspelt name would be a check that cannot fail. */
function checkOptions(options: PathRunOptions, machine: LoopMachine): void {
  const names = graphOf(machine).states.map(({ id, parent }) => (parent ? id.slice(machine.id.length + 1) : '*'));
  shape({
    states: shape(Object.fromEntries(names.map((name) => [name, aFunction]))),
    events: shape(EVENT_CALLBACKS),
    drive: aFunction,
    stepTimeoutMs: aDuration,
  })(options, 'options');
}
