import { fromPromise, type PromiseActorLogic } from 'xstate';
import { createActors } from '../../actors/create-actors.js';
import type { WaitFor, Workbench } from '../../actors/workbench.js';
import { pending } from '../../domain/pending.js';
import { errorResult } from '../../domain/tool-result.js';
import type { LoopActors } from '../../machines/actor-types.js';
import type { Bounds } from '../../machines/context.js';
import { createLoopChart, type LoopMachine } from '../../machines/loop.js';
import type { Policy } from '../../machines/policy.js';
import type { Store } from '../../stores/store.js';
import type { Tool } from '../../tools/define-tool.js';
import { assembleUnderTest } from '../agent-under-test.js';
import { reply } from '../reply.js';
import { type ScriptedModel, scriptedModel } from '../scripted-model.js';
import { workOf } from '../work-of.js';
import type { Clock } from './clock.js';
import type { Gates } from './gates.js';
import type { ExploreOptions } from './options.js';
import type { Turns } from './turns.js';
import type { Witness } from './witness.js';

const EXPIRES_IN_MS = 60_000;

/** What stands in for the outside world in one scenario. */
export interface World {
  clock: Clock;
  gates: Gates;
  model: ScriptedModel;
  turns: Turns;
  witness: Witness;
}

/** What a scenario decides, whatever the agent's spec and options say. */
interface Host {
  store?: Store;
  waitFor?: WaitFor;
}

export function assembleExplored(
  given: ExploreOptions,
  model: ScriptedModel = scriptedModel([]),
  { store, waitFor }: Host = {},
): { policy: Policy; bench: Workbench } {
  const { retryBaseMs, ...endpoint } = model.options;
  const options = { retryBaseMs, ...given.options };
  return assembleUnderTest({ ...given, options }, { ...endpoint, headers: undefined, store, waitFor });
}

/** The agent's real chart and actors, with each piece of I/O held at a gate. */
export function scriptedMachine(given: ExploreOptions, world: World, host: Host): LoopMachine {
  const { real = [], provide = {} } = given;
  const { clock, model, witness } = world;
  const { policy, bench } = assembleExplored(given, model, host);
  const tools = bench.toolkit.tools().map((tool) => {
    // A team member would call a model of its own, so it is always a scripted tool.
    const isReal = real.includes('tools') && !policy.memberTools.includes(tool.name);
    // A tool's timeout runs on the real clock, and is kept only to end a real tool that hangs.
    const timeoutMs = isReal ? (tool.timeoutMs ?? bench.toolTimeoutMs) : undefined;
    return { ...gatedTool(tool, world, isReal), timeoutMs };
  });
  const scripted: Workbench = {
    ...bench,
    toolkit: { tools: () => tools, get: (name) => tools.find((tool) => tool.name === name) },
    toolTimeoutMs: undefined,
    hooks: real.includes('hooks') ? bench.hooks : {},
    verify: bench.verify && gatedVerifier(real.includes('verifier') ? bench.verify : undefined, world),
  };
  const machine = createLoopChart(
    { ...policy, memberTools: [], now: () => clock.now, guardrails: witness.watch(policy.guardrails) },
    trackedActors(createActors(scripted), policy.bounds, world),
  );
  return machine.provide(provide);
}

export function gatedModel(gates: Gates, turns: Turns): ScriptedModel {
  return scriptedModel(async ({ signal }) => {
    turns.onRequest();
    await gates.pass('request', signal);
    return signal.aborted ? reply.networkError() : turns.reply();
  });
}

function trackedActors(actors: LoopActors, bounds: Bounds, { gates, witness }: World): LoopActors {
  const tracked = <Output, Input>(
    logic: PromiseActorLogic<Output, Input>,
    onStart?: (input: Input) => void,
  ): PromiseActorLogic<Output, Input> =>
    fromPromise((args) => {
      onStart?.(args.input);
      return gates.track(args.signal, workOf(logic)(args));
    });
  return {
    ...actors,
    callModel: tracked(actors.callModel, () => witness.onStart('a request', bounds)),
    validateCalls: tracked(actors.validateCalls),
    runTool: tracked(actors.runTool, (input) => {
      witness.onStart(input.name, bounds);
      witness.onToolStart(input);
    }),
    runJob: tracked(fromPromise((args) => workOf(actors.runJob)(args).finally(() => gates.pass('tool', args.signal)))),
    verify: tracked(actors.verify),
  };
}

function gatedTool(tool: Tool, { clock, gates, turns }: World, isReal: boolean): Tool {
  const run: Tool['run'] = async (args, ctx) => {
    const { fault, result = 'ok' } = turns.callAt(ctx.callKey) ?? {};
    const play = async (): Promise<unknown> => {
      if (fault === 'toolThrows') throw new Error('scripted fault');
      if (fault === 'toolFails') return errorResult('scripted failure');
      if (fault === 'toolAsks' && ctx.request?.kind !== 'scripted') {
        return pending({ kind: 'scripted', prompt: 'Go on?', expiresAt: clock.now + EXPIRES_IN_MS });
      }
      return isReal ? tool.run(args, ctx) : result;
    };
    // The effect comes first and the result is held, so that a crash can fall between them.
    return play().finally(() => gates.pass('tool', ctx.signal));
  };
  return { ...tool, run };
}

function gatedVerifier(real: Workbench['verify'], { gates, turns }: World): Workbench['verify'] {
  return async (result, ctx) => {
    await gates.pass('verdict', ctx.signal);
    ctx.signal.throwIfAborted();
    const { verdict } = turns.current;
    if (verdict === 'verifierThrows') throw new Error('scripted fault');
    if (real) return real(result, ctx);
    return verdict === 'rejected' ? { ok: false, reason: 'scripted rejection' } : { ok: true };
  };
}
