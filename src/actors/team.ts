import { type AnyActor, type AnyActorRef, waitFor } from 'xstate';
import type { Outcome } from '../domain/outcome.js';
import { errorResult, type ToolResult } from '../domain/tool-result.js';
import { openRequests } from '../guards/approvals.js';
import { isSaving } from '../guards/saving.js';
import { messageOf } from '../internal/fault.js';
import { defined, type Fields } from '../internal/json.js';
import type { HookFault, PausedMember, RunMemberInput } from '../machines/actor-types.js';
import type { LoopContext } from '../machines/context.js';
import type { LoopEvent, LoopInput } from '../machines/events.js';
import { checkpointOf } from '../machines/saving/to-checkpoint.js';
import { parentOf } from '../machines/xstate-internals.js';
import type { Tool } from '../tools/define-tool.js';
import type { Step } from './services.js';

/** Marks a tool whose work is done by another agent. */
export const MEMBER: unique symbol = Symbol.for('loopchart.member');

export type MemberTool = Tool & {
  [MEMBER]: {
    names: string[];
    secrets: readonly string[];
    /** Each tool that these agents have, and those below them. */
    reach: () => Reach;
    /** Starts the run of the agent that these arguments name, and gives its context once it ends or pauses. */
    start: (args: Fields, start: MemberStart) => Promise<{ outcome: Outcome; context: LoopContext }>;
  };
};

export type Reach = { agent: string; tool: string }[];

export interface MemberStart {
  input: LoopInput;
  /** The actor of the call, a child of the lead's. */
  parent: AnyActorRef;
  signal: AbortSignal;
  onEvent: (event: LoopEvent, agent: string) => void;
}

export function isMemberTool(tool: Tool | undefined): tool is MemberTool {
  return tool !== undefined && MEMBER in tool;
}

export function reachOf(agent: string, tools: Tool[]): Reach {
  return tools.flatMap((tool) => [{ agent, tool: tool.name }, ...(isMemberTool(tool) ? tool[MEMBER].reach() : [])]);
}

/** Runs a member as a child actor, until it ends or waits for an answer. */
export async function runMember(
  tool: MemberTool,
  args: Fields,
  { member, callKey }: RunMemberInput,
  { self, signal }: { self: AnyActorRef; signal: AbortSignal },
): Promise<ToolResult | { paused: PausedMember }> {
  const { checkpoint, answers } = member;
  // Named for its call, a member's request ids and call keys are unique in the whole tree.
  const input = checkpoint ? { checkpoint, answers } : { prompt: args.prompt as string, runId: callKey };
  const onEvent = (event: LoopEvent, agent: string): void => {
    if (event.type !== 'usage' || signal.aborted) return;
    const { usage, model } = event;
    parentOf(self)?.send(defined({ type: 'memberSpent', usage, agent: event.agent ?? agent, model }));
  };
  try {
    signal.throwIfAborted();
    const ending = await tool[MEMBER].start(args, { input, parent: self, signal, onEvent });
    const { agent } = ending.context;
    const requests = openRequests(ending.context).map((request) => ({ agent, ...request }));
    if (requests.length === 0) return resultOf(agent, ending.outcome);
    return { paused: { checkpoint: checkpointOf(ending.context), requests, taken: answers.map(({ id }) => id) } };
  } catch (error) {
    return errorResult(`${tool.name} failed: ${messageOf(error)}`);
  }
}

/** An agent's outcome, as the result of the call that started it. */
export function resultOf(agent: string, { status, cause, stoppedBy, text, turns, attempts }: Outcome): ToolResult {
  const metadata = { agent, status, turns, attempts, ...(cause && { cause }) };
  if (status === 'done') return { output: text, isError: false, metadata };
  return { ...errorResult(`${agent} stopped short: ${stoppedBy}${text && `\nIts last words: ${text}`}`), metadata };
}

/** A hook is the host's own code, so one that fails in a member ends the lead's run too. */
export function memberHookFault(tool: Tool, { metadata, output }: ToolResult): HookFault | undefined {
  if (!isMemberTool(tool) || metadata?.cause !== 'hook') return undefined;
  return { name: 'Error', message: output.split('\nIts last words: ')[0] as string, hook: "member's" };
}

/** A member has no store. It waits for its leads' writes before each tool, which is how it learns of a takeover. */
export async function untilLeadsSaved({ scope, signal }: Step): Promise<void> {
  const isSaved = ({ context }: { context: LoopContext }): boolean =>
    !context.scope.value.policy.shape.isDurable || !isSaving(context);
  await Promise.allSettled((scope.leads ?? []).map((lead) => waitFor(lead as AnyActor, isSaved)));
  signal.throwIfAborted();
}
