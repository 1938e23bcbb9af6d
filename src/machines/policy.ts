import type { Guardrail } from '../guards/guardrails.js';
import type { RuleOutline } from '../rules/events.js';
import type { ToolDeclaration } from '../transcript/message.js';
import type { Attachment } from '../transcript/prompt.js';
import type { Run } from '../transcript/run.js';
import type { Bounds } from './budgets/context.js';
import type { Prices } from './budgets/prices.js';
import type { LoopContext } from './context.js';
import type { LoopEvent } from './events.js';

/** All that decides which states and transitions a chart has. It is JSON, and agents of one shape share a chart. */
export interface Shape {
  agent: string;
  guardrails: { index: number; label: string; isAsync?: true }[];
  rules: RuleOutline[];
  /** There is a store, and the chart waits for its writes. */
  isDurable?: boolean;
  /** There is a `waitFor` to answer requests. */
  waitsInline?: boolean;
  hasMembers?: boolean;
  screensInput?: boolean;
  compacts?: boolean;
  hasOutput?: boolean;
  /** There is a verifier, which may ask for a sign-off. */
  hasVerifier?: boolean;
  /** The system prompt is a function of the run, and so may fail. */
  computesSoul?: true;
  /** The models of `options.fallbacks`, if there are any. */
  fallbacks?: string[];
  prices?: Prices;
  /** There is a `maxCost`. */
  boundsCost?: boolean;
  /** There is a `maxRepeats`. */
  boundsRepeats?: boolean;
  /** The tools that `maxRepeats` exempts, if there are any. */
  pollingTools?: string[];
}

/** Whether it matters which model took a call. */
export function namesModels({ fallbacks, prices }: Shape): boolean {
  return fallbacks !== undefined || prices !== undefined;
}

/** Transitions that a chart has only if its agent uses their feature. */
export function only<const Items extends unknown[]>(isUsed: boolean | undefined, ...items: Items): Items[number][] {
  return isUsed ? items : [];
}

/** The same for states. The chart's type has them all. */
export function onlyStates<const States extends object>(isUsed: boolean | undefined, states: States): States {
  return (isUsed ? states : {}) as States;
}

/** What the chart decides with. It is the same for each of an agent's runs. */
export interface Policy {
  shape: Shape;
  bounds: Bounds;
  systemPrompt?: string | ((run: Run) => string);
  model?: string;
  stream: boolean;
  /** Text is emitted only once its verdict has passed. */
  holdsText: boolean;
  compaction?: { windowTokens?: number; summarizes: boolean };
  /** Whether the provider can carry such a part of a prompt. */
  accepts?: (attachment: Attachment) => boolean;
  /** Names the provider in a refusal. */
  carrier?: string;
  tools: ToolDeclaration[];
  guardrails: readonly Guardrail[];
  /** The tools that may run again after a crash. */
  idempotentTools: readonly string[];
  /** The tools whose work another agent does, as a child actor. */
  memberTools: readonly string[];
  /** Those agents. */
  memberNames: readonly string[];
  /** The credentials to take out of whatever enters the context. */
  secrets: readonly string[];
  /** The time, in milliseconds since the epoch. With a simulated clock, it must be that clock's. */
  now: () => number;
  /** Hear the events of every run. They get the chart's own data, and must not change it. */
  observers: readonly Observer[];
}

/** Besides what the chart emits, an observer hears when the run begins to work, at its start and after each pause. */
export type Observer = (event: LoopEvent | { type: 'working' }, context: LoopContext) => void;

/** A policy, with nothing in force but what is given. */
export function policyOf(
  shape: Pick<Shape, 'agent'> & Partial<Shape>,
  given: Pick<Policy, 'bounds'> & Partial<Omit<Policy, 'shape'>>,
): Policy {
  return {
    shape: { guardrails: [], rules: [], ...shape },
    stream: false,
    holdsText: false,
    tools: [],
    guardrails: [],
    idempotentTools: [],
    memberTools: [],
    memberNames: [],
    secrets: [],
    now: () => Date.now(),
    observers: [],
    ...given,
  };
}
