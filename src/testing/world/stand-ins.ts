// The parts that a user gives to an agent, each replaced by one that does as its cue says.

import { isMemberTool } from '../../actors/team.js';
import type { AgentConfig } from '../../agent/agent.js';
import { pending } from '../../domain/pending.js';
import { errorResult, type ToolResult } from '../../domain/tool-result.js';
import type { InputGuardrail } from '../../guards/guardrails.js';
import { defined } from '../../internal/json.js';
import type { LoopOptions } from '../../runtime/options.js';
import type { Store } from '../../stores/store.js';
import type { Tool } from '../../tools/define-tool.js';
import type { World } from './world.js';

type Hooks = NonNullable<LoopOptions['hooks']>;
type WaitFor = NonNullable<LoopOptions['waitFor']>;

export const EXPIRES_IN_MS = 60_000;
export const SCRIPTED_FAILURE: ToolResult = errorResult('scripted failure');

export function fail(): never {
  throw new Error('scripted fault');
}

export function scriptedTool(world: World, tool: Tool, defaultTimeoutMs: number | undefined): Tool {
  const isReal = world.isReal('tools') && !isMemberTool(tool);
  const run: Tool['run'] = async (args, ctx) => {
    const { run: instead, fault, result = 'ok', expiresInMs = EXPIRES_IN_MS } = world.cues.get(ctx.callKey) ?? {};
    if (instead) return instead(ctx);
    if (fault === 'throws') fail();
    if (fault === 'fails') return SCRIPTED_FAILURE;
    if (fault === 'asks' && ctx.request?.kind !== 'scripted')
      return pending({ kind: 'scripted', prompt: 'Go on?', expiresAt: world.clock.now + expiresInMs });
    if (fault === 'startsJob') ctx.background('A scripted job', () => 'A scripted result of the job.');
    return isReal && (!fault || fault === 'asks') ? tool.run(args, ctx) : result;
  };
  return {
    ...tool,
    // The effect comes first and the result is held, so that a crash can fall between them.
    run: (args, ctx) => Promise.resolve(run(args, ctx)).finally(() => world.holdResult('runTool', ctx.signal)),
    // A tool's timeout runs on the real clock, and is kept only to end a real tool that hangs.
    timeoutMs: isReal ? (tool.timeoutMs ?? defaultTimeoutMs) : undefined,
  };
}

export function scriptedHooks(world: World, own: Hooks): Hooks {
  const real = world.isReal('hooks') ? own : {};
  const isToFail = ({ id }: { id: string }): boolean => world.cues.get(id)?.fault === 'hookThrows';
  return defined<Hooks>({
    beforeLLM: real.beforeLLM?.bind(real),
    afterLLM: real.afterLLM?.bind(real),
    beforeTool: own.beforeTool && ((event) => (isToFail(event) ? fail() : real.beforeTool?.(event))),
    afterTool: own.afterTool && ((event) => (isToFail(event) ? fail() : real.afterTool?.(event))),
  });
}

export function scriptedCompletion(world: World, own: NonNullable<AgentConfig['completion']>): typeof own {
  return {
    maxAttempts: own.maxAttempts,
    async verify(result, ctx) {
      await world.holdResult('verify', ctx.signal);
      ctx.signal.throwIfAborted();
      const { verify: instead, fault, ok, expiresInMs = EXPIRES_IN_MS } = world.cues.get('verify') ?? {};
      if (instead) return instead();
      if (fault === 'throws') fail();
      if (fault === 'asks' && !ctx.request)
        return pending({ kind: 'scripted', prompt: 'Sign this off?', expiresAt: world.clock.now + expiresInMs });
      const verdict = world.isReal('verifier') && own.verify ? await own.verify(result, ctx) : { ok: true };
      if (ok === undefined) return verdict;
      return ok ? { ok } : { ok, reason: 'scripted rejection' };
    },
  };
}

export function scriptedInputGuardrail(world: World, own: InputGuardrail): InputGuardrail {
  const guardrail: InputGuardrail = (prompt, run) => {
    if (world.cues.get('screenPrompt')?.ok === false) return 'scripted denial';
    return world.isReal('inputGuardrails') ? own(prompt, run) : 'allow';
  };
  return Object.defineProperty(guardrail, 'name', { value: own.name });
}

export function scriptedWaitFor(world: World, own: WaitFor): WaitFor {
  const waitFor: WaitFor = async (request, ctx) => {
    const { fault, ok = true, args } = await world.gates.pass({ actor: 'waitFor', input: { request } }, ctx.signal);
    if (fault) fail();
    return { ...(world.isReal('waitFor') && (await own(request, ctx))), ...defined({ ok, args }) };
  };
  return (request, ctx) => world.gates.track(waitFor(request, ctx), ctx.signal);
}

export function scriptedStore(world: World, own: Store): Store {
  const store = (): Store => (world.isReal('store') ? own : world.store);
  const append: Store['append'] = async (entry) => {
    const { fault } = await world.gates.pass({ actor: 'journal', input: { entry } });
    return fault ? fail() : store().append(entry);
  };
  return {
    load: (runId) => world.gates.track(store().load(runId)),
    append: (entry) => world.gates.track(append(entry)),
  };
}
