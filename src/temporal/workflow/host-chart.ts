import { condition } from '@temporalio/workflow';
import { contextAbove } from '../../actors/step.js';
import type { Outcome } from '../../domain/outcome.js';
import type { RunToolInput } from '../../machines/actor-types.js';
import { transitionsFor } from '../../machines/budgets/bounded.js';
import type { Call } from '../../machines/calls/stages.js';
import type { LoopContext } from '../../machines/context.js';
import type { RunInput } from '../../machines/events.js';
import { createLoopChart } from '../../machines/loop.js';
import { type Policy, policyOf } from '../../machines/policy.js';
import { readCheckpoint } from '../../machines/saving/read-checkpoint.js';
import { checkpointOf } from '../../machines/saving/to-checkpoint.js';
import { scopeOf } from '../../machines/scope.js';
import { stopActor } from '../../machines/xstate-internals.js';
import { type RunHandle, startRun } from '../../runtime/start-run.js';
import type { Carried, Description, Outdated } from '../contract.js';
import { type Ask, workflowActors } from './actors.js';
import { checkRoom } from './history.js';
import type { RunStep } from './steps.js';

/** What all the charts of one loop in an execution share. */
export interface Host {
  agent: string;
  /** Which of the execution's loops this is, counted from 0. */
  loop: number;
  runStep: RunStep;
  shouldContinue: (context: LoopContext) => boolean;
  /** An answer or a message is on its way to the chart. */
  isDelivering: () => boolean;
}

export type Start = Carried | { description: Description; input: RunInput };

export interface HostedChart {
  handle: RunHandle;
  /** The run's outcome, or what the next chart goes on from. */
  end: Promise<{ outcome: Outcome } | { carried: Carried }>;
}

/**
 * Runs one chart until its run ends or needs another: in a new execution, or built from a deploy's new outline. The
 * steps that must wait for the next chart are held, and the run is handed on once no other step is at work.
 */
export function hostChart({ agent, loop, runStep, shouldContinue, isDelivering }: Host, start: Start): HostedChart {
  const { description } = start;
  let { outline } = description;
  /** The actors that have asked for a step and have no answer, and those of them that will get none. */
  const [asking, held] = [new Set<AbortSignal>(), new Set<AbortSignal>()];
  const unbegunCalls = new Set<string>();
  // Older histories neither continued nor ended early, and must replay as they went.
  const isDue = (context: LoopContext): boolean => description.outline !== undefined && shouldContinue(context);

  const ask: Ask = async (step, input, { self, signal }, mayRepeat) => {
    const context = contextAbove(self);
    const hold = (): Promise<never> => new Promise(() => held.add(signal));
    const whenOutdated = (outdated: Outdated): Promise<never> => {
      ({ outline } = outdated);
      if (step === 'runTool' && !outdated.isRepeat) unbegunCalls.add((input as RunToolInput).id);
      return hold();
    };
    asking.add(signal);
    try {
      if (step === 'callModel' && isDue(context)) return await hold();
      if (step === 'callModel' && description.outline) checkRoom();
      const call = step === 'runTool' ? context.calls.find(({ id }) => id === (input as RunToolInput).id) : undefined;
      const isRepeat = call?.interrupted && true;
      const place = { loop, entries: context.log.length, outline: description.outline?.key, isRepeat };
      return await runStep(step, input, { signal, mayRepeat, place, whenOutdated });
    } finally {
      asking.delete(signal);
    }
  };

  const { actors, guardrails } = workflowActors(ask, description);
  const policy = policyFrom(agent, description, guardrails);
  const chart = createLoopChart(policy.shape, actors, { policy });
  const checked = 'checkpoint' in start ? { ...readCheckpoint(start.checkpoint), ...start.unsaved } : undefined;
  const input = 'input' in start ? start.input : { checkpoint: checked };
  // With no input guardrails, the first prompt needs no activity. Any later message does, as a deploy may add one.
  const isScreened = outline?.policy.shape.screensInput ? undefined : true;
  const handle = startRun(chart, input, { rests: true, provisions: { checked, isScreened, isCarried: !!checked } });
  scopeOf(handle.actor.getSnapshot().context).isScreened = undefined;

  const mayHandOn = (): boolean => {
    const { status, value, context } = handle.actor.getSnapshot();
    if (status !== 'active' || isDelivering()) return false;
    const waiting = [...asking].filter(({ aborted }) => !aborted);
    return value === 'pending' ? isDue(context) : waiting.length > 0 && waiting.every((each) => held.has(each));
  };
  const handOn = (): { carried: Carried } => {
    const { context } = handle.actor.getSnapshot();
    stopActor(handle.actor);
    // A new outline may have other fallbacks.
    const isSame = outline?.key === description.outline?.key;
    const kept = isSame ? context : { ...context, fallback: undefined, givenUp: undefined };
    return { carried: { description: { ...description, outline }, ...stateToCarry(kept, unbegunCalls) } };
  };
  const ended = handle.ending.then(({ outcome }) => ({ outcome }));
  return { handle, end: Promise.race([ended, condition(mayHandOn).then(handOn)]) };
}

/** The chart can always screen a message and ask for a sign-off, since it cannot know what a deploy will bring. */
function policyFrom(agent: string, description: Description, guardrails: Policy['guardrails']): Policy {
  const { soulFault, model, bounds, idempotentTools, outline } = description;
  const failingSoul = (): never => {
    throw soulFault;
  };
  const systemPrompt = soulFault ? failingSoul : description.systemPrompt;
  const { shape: current, ...data } = outline?.policy ?? {};
  // A run keeps its budgets, and so the transitions that hold it to them.
  const shape = { ...current, boundsCost: false, boundsRepeats: false, ...transitionsFor(bounds) };
  const guards = [{ index: 0, label: "the worker's guardrails" }];
  return policyOf(
    { ...shape, agent, guardrails: guards, hasMembers: false, screensInput: true, hasVerifier: true },
    { ...data, systemPrompt, model, bounds, idempotentTools, guardrails, memberTools: [], memberNames: [] },
  );
}

function stateToCarry(context: LoopContext, unbegunCalls: ReadonlySet<string>): Omit<Carried, 'description'> {
  const { inbox, retries, timeoutAt, fallback, givenUp } = context;
  // A call that is saved as started would be taken for interrupted.
  const calls = context.calls.map(
    (call): Call => (call.stage === 'started' && unbegunCalls.has(call.id) ? { ...call, stage: 'allowed' } : call),
  );
  // A reply that came with a message unread is not final, or the next chart would go straight to its verdict.
  const hasFinalReply = context.hasFinalReply && inbox.length === 0;
  return {
    checkpoint: checkpointOf({ ...context, calls, hasFinalReply, inbox: [] }),
    unsaved: { inbox, retries, timeoutAt, fallback, givenUp },
  };
}
