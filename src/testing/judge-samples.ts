import type { ScenarioTurn } from './explore/scenario.js';
import { Simulation } from './explore/simulation.js';
import type { SampleCall } from './sample-calls.js';
import type { WorldOptions } from './world/build.js';
import { World } from './world/world.js';

/** A sample call, and what becomes of it in the agent's first turn. */
export interface Sample extends SampleCall {
  starts: boolean;
  asks: boolean;
  /** The label of the guardrail that denies it. */
  deniedBy?: string;
  /** What the model is told of it. */
  output?: string;
}

/** A world in which to try an agent out: none of its parts is real, and it has no store. */
export function trialWorld(given: WorldOptions): World {
  const overrides = { store: undefined, waitFor: undefined };
  return new World({ ...given, real: [], provide: undefined, overrides, skipsWire: true });
}

/** Runs a reply with these calls. The real machine judges them, so whatever it learns to judge by is covered. */
export async function judgeReply(world: World, calls: NonNullable<ScenarioTurn['calls']>): Promise<Sample[]> {
  const { steps } = await new Simulation(world, { turns: [{ calls }] }).play();
  return calls.map((call, position) => {
    const own = steps.filter((step) => 'id' in step && step.id === `call_0_${position}`);
    return {
      ...call,
      starts: own.some(({ type }) => type === 'toolStart'),
      asks: own.some(({ type }) => type === 'ask'),
      deniedBy: own.find((step) => step.type === 'denial')?.guardrail,
      output: own.find((step) => step.type === 'toolResult')?.output,
    };
  });
}

/** Runs each call alone. */
export async function judgeSamples(world: World, calls: readonly SampleCall[]): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (const call of calls) samples.push(...(await judgeReply(world, [call])));
  return samples;
}

/** The first of these final replies that fits `spec.output`, if there is one. */
export async function firstAccepted(world: World, texts: readonly string[]): Promise<string | undefined> {
  for (const text of texts) {
    const { steps } = await new Simulation(world, { turns: [{ text }] }).play();
    if (steps.find((step) => step.type === 'output')?.fits !== false) return text;
  }
  return undefined;
}
