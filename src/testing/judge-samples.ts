import { type Simulator, simulator } from './explore/simulator.js';
import type { SampleCall } from './sample-calls.js';
import type { WorldOptions } from './world/build.js';
import { callId } from './world/turn.js';

/** A sample call, and what becomes of it in the agent's first turn. */
export interface Sample extends SampleCall {
  starts: boolean;
  asks: boolean;
  /** The label of the guardrail that denies it. */
  deniedBy?: string;
  /** What the model is told of it. */
  output?: string;
}

/** Tries an agent out, with none of its parts real. */
export function trialOf(given: WorldOptions): Simulator {
  return simulator({ ...given, real: [], provide: undefined, skipsWire: true });
}

/** Runs a reply with these calls. The real machine judges them, so whatever it learns to judge by is covered. */
export async function judgeReply(trial: Simulator, calls: SampleCall[]): Promise<Sample[]> {
  const { trace } = await trial({ turns: [{ calls }] });
  return calls.map((call, position) => {
    const own = trace.steps.filter((step) => 'id' in step && step.id === callId(0, position));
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
export async function judgeSamples(trial: Simulator, calls: readonly SampleCall[]): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (const call of calls) samples.push(...(await judgeReply(trial, [call])));
  return samples;
}

/** The first of these final replies that fits `spec.output`, if there is one. */
export async function firstAccepted(trial: Simulator, texts: readonly string[]): Promise<string | undefined> {
  for (const text of texts) {
    const { trace } = await trial({ turns: [{ text }] });
    if (trace.steps.find((step) => step.type === 'output')?.fits !== false) return text;
  }
  return undefined;
}
