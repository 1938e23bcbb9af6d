import {
  type Actor,
  type AnyActorLogic,
  type AnyStateMachine,
  createMachine,
  enqueueActions,
  fromPromise,
  type InspectionEvent,
} from 'xstate';
import { summarize } from '../../actors/compaction.js';
import { stepOf } from '../../actors/step.js';
import type { Fields } from '../../internal/json.js';
import type { SummarizeInput } from '../../machines/actor-types.js';
import { type LoopChart } from '../../machines/loop.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import { parentOf, replaceScheduler, workOf } from '../../machines/xstate-internals.js';
import { toUsage } from '../../transcript/reply.js';
import { fail } from './stand-ins.js';
import type { World } from './world.js';

/** The actors that last as long as the run. Each other one is a promise, which does one piece of work. */
const LONG_LIVED = ['journal', 'waitFor', 'superviseJobs'];
/** The results that `cued` need not hold: a stand-in holds them, but for a validation's, which no scenario counts. */
const HELD_ELSEWHERE = ['callModel', 'runTool', 'runMember', 'verify', 'validateCalls'];

/**
 * The same machine, whose actors report to the world and keep its time, whoever creates them: a UI takes a machine,
 * but no clock. An actor that is never started, such as a preview, goes unreported.
 */
export function adopted({ config, implementations }: AnyStateMachine, world: World): LoopMachine {
  const adopt = enqueueActions(({ self, enqueue }) => {
    const { system, sessionId } = self;
    let early: InspectionEvent[] | undefined = [{ type: '@xstate.actor', actorRef: self, rootId: sessionId }];
    system.inspect((event) => (early ? void early.push(event) : world.observe(event)));
    replaceScheduler(self, (others) => world.clock.schedulerFor(self, others));
    enqueue(() => {
      world.adopt(self as Actor<LoopChart>);
      for (const event of early ?? []) world.observe(event);
      early = undefined;
    });
  });
  // A member is an agent with a model of its own, so a scripted tool always stands in for it.
  const runMember = implementations.actors.runTool;
  // The loop's own would take the `callModel` below for one that a user has provided, and ask it for the summary.
  const summarizing = fromPromise((args) => summarize(args.input as SummarizeInput, stepOf(args)));
  const own = { ...implementations.actors, runMember, summarize: summarizing };
  const actors = Object.fromEntries(
    Object.entries(own).map(([name, logic]) => [name, cued(name, logic as AnyActorLogic, world)]),
  );
  const entry = [adopt, ...[config.entry ?? []].flat()];
  return createMachine({ ...config, entry }, { ...implementations, actors }) as unknown as LoopMachine;
}

/** An actor, whatever its name, takes its cue from the world before it works. */
function cued(actor: string, logic: AnyActorLogic, world: World): AnyActorLogic {
  if (LONG_LIVED.includes(actor)) return logic;
  const run = workOf(logic);
  return fromPromise((args) => {
    const { input, signal, self } = args;
    const work = world.perform({ actor, input: input as Fields }, signal, async ({ fault }) => {
      if (fault === 'breaks') fail();
      if (actor === 'runMember') parentOf(self)?.send({ type: 'memberSpent', usage: toUsage(0, 0), agent: 'scripted' });
      const output = await run(args);
      if (!HELD_ELSEWHERE.includes(actor)) await world.holdResult(actor, signal);
      return output;
    });
    return world.gates.track(work, signal);
  });
}
