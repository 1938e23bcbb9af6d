import { toObserver } from 'xstate';
import { graphOf } from '../../diagram/graph.js';
import type { Outcome } from '../../domain/outcome.js';
import { aDuration, aFunction, type Check, shape } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import type { LoopEvent } from '../../machines/events.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import { assertInvariants, traceRecorder } from '../invariants/index.js';
import { World } from '../world/world.js';
import type { Route } from './search.js';
import type { LoopPath, LoopPathsOptions, PathRunOptions, PathStep } from './types.js';
import { Walk } from './walk.js';

const EVENT_CALLBACKS: Record<LoopEvent['type'], Check> = {
  state: aFunction,
  text: aFunction,
  reasoning: aFunction,
  discard: aFunction,
  usage: aFunction,
  retry: aFunction,
  fallback: aFunction,
  toolCall: aFunction,
  denial: aFunction,
  rule: aFunction,
  toolResult: aFunction,
  jobStarted: aFunction,
  jobResult: aFunction,
  verdict: aFunction,
  'loop.pending': aFunction,
  steered: aFunction,
  compaction: aFunction,
  outcome: aFunction,
};

/** Plays a path with the user's real parts and driver. What it visited counts only if all went as it was found. */
export async function play(
  given: LoopPathsOptions,
  { description, status, cause, commands, steps }: Omit<LoopPath, 'run'> & Pick<Route, 'steps'>,
  options: PathRunOptions,
): Promise<{ outcome: Outcome; visited: Set<string> }> {
  const recorder = traceRecorder();
  const observers = [recorder.inspect, given.options?.inspect].map((each) => toObserver(each));
  const world = await new World(given).open({
    // A driver may show a request's expiry, or make a checkpoint, by the real time.
    epoch: Date.now(),
    inspect: (event) => observers.forEach((observer) => observer.next?.(event)),
  });
  checkOptions(options, world.subject.machine);
  const walk = new Walk(world);
  try {
    if (options.drive) walk.driver = await options.drive(world.subject.machine);
    const lacking = commands.find((command) => typeof walk.driver?.[command] !== 'function');
    if (lacking) throw new TypeError(`The driver has no ${lacking}(); add it, or filter the paths by \`commands\`.`);
    for (const [index, { move, gist }] of steps.entries()) {
      try {
        await inTime(walk.make(move), options.stepTimeoutMs ?? 30_000);
        if (walk.gist !== gist) throw new Error(`expected ${gist}, but the run is in ${walk.gist}. ${whyOff(world)}`);
      } catch (cause) {
        throw new Error(`Step ${index + 1} (${move.says}) of "${description}": ${messageOf(cause)}`, { cause });
      }
      await callBack(options, walk.emitted, { state: world.state, snapshot: world.snapshot } as unknown as PathStep);
    }
    const { outcome } = walk;
    if (outcome?.status !== status || outcome.cause !== cause)
      throw new Error(`"${description}" ended as ${outcome?.status} (${outcome?.cause}).`);
    assertInvariants(recorder.traces(), world.subject.invariants);
    return { outcome, visited: world.visited };
  } finally {
    world.kill();
    await walk.driver?.close?.();
  }
}

function inTime(step: Promise<void>, timeoutMs: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const message = `The machine took no step within ${timeoutMs} ms; check your driver, or raise stepTimeoutMs.`;
    const timer = setTimeout(() => reject(new Error(message)), timeoutMs);
    void step.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function whyOff({ checkpoint: { stop } }: World): string {
  if (stop && 'error' in stop) return `It failed with: ${stop.error.message}`;
  return (
    'A real part took another course, or a guardrail or schema judged the same call differently. ' +
    'If guardrails keep state, give `agent` as a function that makes it anew.'
  );
}

async function callBack({ states, events }: PathRunOptions, emitted: LoopEvent[], step: PathStep): Promise<void> {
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
