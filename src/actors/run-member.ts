import { type Actor, type AnyActor, type AnyActorRef, type AnyStateMachine, createActor, waitFor } from 'xstate';
import type { Outcome } from '../domain/outcome.js';
import { errorResult, type ToolResult } from '../domain/tool-result.js';
import { isOutOfTokens } from '../guards/budgets.js';
import { messageOf } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { LoopActors, PausedMember, RunMemberInput } from '../machines/actor-types.js';
import type { LoopContext } from '../machines/context.js';
import type { LoopChart } from '../machines/loop.js';
import type { Tool } from '../tools/define-tool.js';

/** What a member takes over from the run that starts it. */
export interface Inheritance {
  parent: LoopContext;
  /** The tokens that the member had spent before it paused. */
  tokensSpent: number;
  /** The actors that were provided to the parent. */
  actors: Partial<LoopActors>;
  /** Whether any run above the member has spent its tokens, perhaps on the member's siblings. */
  isOuterBudgetSpent: () => boolean;
  /** Resolves once each run above has no write outstanding, which is how it learns of a takeover. */
  untilOuterSaved: () => Promise<unknown>;
  secrets: readonly string[];
}

/** Marks a tool whose work is done by another agent, and builds that agent's machine. */
export const MEMBER: unique symbol = Symbol.for('loopchart.member');

export type MemberTool = Tool & {
  [MEMBER]: {
    names: string[];
    secrets: readonly string[];
    build: (args: Fields, inheritance: Inheritance) => LoopChart;
  };
};

export function isMemberTool(tool: Tool | undefined): tool is MemberTool {
  return tool !== undefined && MEMBER in tool;
}

const PASSED_DOWN = ['callModel', 'runTool', 'verify'] as const;

export interface MemberCall {
  tool: MemberTool;
  args: Fields;
  input: RunMemberInput;
  /** The actor of the call, a child of the loop's. */
  self: AnyActorRef;
  signal: AbortSignal;
  /** The parent's built-in actors, to tell the provided ones by. */
  builtIn: LoopActors;
  secrets: readonly string[];
}

/** Runs a member as a child actor, until it ends or waits for an answer. */
export function runMember({
  tool,
  args,
  input,
  self,
  signal,
  builtIn,
  secrets,
}: MemberCall): Promise<ToolResult | { paused: PausedMember }> {
  const loop = self._parent as AnyActor;
  const { checkpoint, answers } = input.member;
  const actual = (loop.logic as AnyStateMachine).implementations.actors;
  const provided = PASSED_DOWN.filter((name) => actual[name] !== builtIn[name]);

  return new Promise<ToolResult | { paused: PausedMember }>((resolve, reject) => {
    signal.throwIfAborted();
    const machine = tool[MEMBER].build(args, {
      parent: loop.getSnapshot().context as LoopContext,
      tokensSpent: checkpoint?.usage.totalTokens ?? 0,
      actors: Object.fromEntries(provided.map((name) => [name, actual[name]])),
      isOuterBudgetSpent: () => loopsFrom(loop).some((outer) => isOutOfTokens(outer.getSnapshot().context)),
      untilOuterSaved: () =>
        Promise.allSettled(loopsFrom(loop).map((outer) => waitFor(outer, ({ context }) => context.unsaved === 0))),
      secrets,
    });
    // Named for its call, a member's request ids and call keys are unique in the whole tree.
    const start = checkpoint ? { checkpoint, answers } : { prompt: args.prompt as string, runId: input.callKey };
    const member = createActor(machine, { parent: self, input: start });
    const agent = (): string => member.getSnapshot().context.agent;
    member.on('usage', ({ usage, agent: spender = agent() }) => {
      if (!signal.aborted) self._parent?.send({ type: 'memberSpent', usage, agent: spender });
    });
    member.on('outcome', ({ outcome }) => {
      if (outcome.status !== 'pending') return resolve(resultOf(agent(), outcome));
      const requests = outcome.requests.map((request) => ({ agent: agent(), ...request }));
      resolve({ paused: { checkpoint: outcome.checkpoint, requests } });
      // This is what a parent machine's `stopChild` sends; `stop()` refuses an actor that has a parent.
      (member as AnyActorRef).send({ type: 'xstate.stop' });
    });
    member.subscribe({ error: reject });
    signal.addEventListener('abort', () => {
      if (member.getSnapshot().status === 'active') member.send({ type: 'cancel' });
    });
    member.start();
  }).catch((error: unknown) => errorResult(`${tool.name} failed: ${messageOf(error)}`));
}

/** An agent's outcome, as the result of the call that started it. */
export function resultOf(agent: string, { status, cause, stoppedBy, text, turns, attempts }: Outcome): ToolResult {
  const metadata = { agent, status, turns, attempts, ...(cause && { cause }) };
  if (status === 'done') return { output: text, isError: false, metadata };
  return {
    output: `${agent} stopped short: ${stoppedBy}${text && `\nIts last words: ${text}`}`,
    isError: true,
    metadata,
  };
}

/** The loops among an actor and its ancestors. */
function loopsFrom(actor: AnyActorRef | undefined): Actor<LoopChart>[] {
  if (!actor) return [];
  const { context, machine } = actor.getSnapshot() as { context?: LoopContext; machine?: AnyStateMachine };
  return [
    ...(machine?.id === 'loop' && context?.bounds ? [actor as Actor<LoopChart>] : []),
    ...loopsFrom(actor._parent),
  ];
}
