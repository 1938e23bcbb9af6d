import type { AnyActor } from 'xstate';
import { defined } from '../internal/json.js';
import { randomId } from '../internal/random-id.js';
import { type CallModelInput, OWN_VERIFY } from '../machines/actor-types.js';
import type { LoopContext } from '../machines/context.js';
import { scopeOf } from '../machines/scope.js';
import { machineOf } from '../machines/xstate-internals.js';
import type { Message } from '../transcript/message.js';
import { aliasFor } from './aliases.js';
import { type CompactOptions, compact } from './compact.js';
import { followModelCalls, type ModelCallEvent } from './model-calls.js';
import { followRequests, type RequestsEvent } from './requests.js';

/** Says which run an actor serves, since a run that pauses goes on in another. */
export type RunEvent = {
  type: 'run';
  runId: string;
  threadId?: string;
  isFork?: true;
  /** Whether anything can fail a final reply: a verifier, an output schema or a rule. */
  isChecked: boolean;
};

export type TranscriptEvent = { type: 'message'; index: number; message: Message };

/** What a viewer needs to know of a loop, and cannot read off snapshots that are cut short. Each fact is told once. */
export interface LoopFollower {
  beforeSnapshot(context: LoopContext): (RunEvent | TranscriptEvent)[];
  afterSnapshot(context: LoopContext): RequestsEvent[];
  onModelCall(request: CallModelInput): ModelCallEvent;
}

/** Gives a follower for each actor of a loop. Its events are redacted and cut already. */
export function loopFollowers(options: CompactOptions): (loop: AnyActor) => LoopFollower {
  // Ids tie a run's actors and a thread's runs together, so those that `redact` changes must stay distinct.
  const aliases = new Map<string, string>();
  const shownId = (key: 'runId' | 'threadId', id: string): string => {
    if ((compact({ [key]: id }, options) as Record<string, unknown>)[key] === id) return id;
    if (!aliases.has(id)) aliases.set(id, `[${randomId().slice(0, 8)}]`);
    return aliases.get(id) as string;
  };

  const runEventOf = (loop: AnyActor, context: LoopContext): RunEvent => {
    const { threadId, branch, policy } = scopeOf(context);
    const { hasVerifier, hasOutput, rules } = policy.shape;
    const isProvided = !(OWN_VERIFY in Object(machineOf(loop)?.implementations.actors.verify));
    return defined({
      type: 'run',
      runId: shownId('runId', context.runId),
      threadId: threadId && shownId('threadId', threadId),
      isFork: branch?.isFork,
      isChecked: hasVerifier || hasOutput || isProvided || rules.some(({ gatesDone }) => gatesDone),
    });
  };

  return (loop) => {
    const alias = (id: string): string => aliasFor(loop, id);
    const copy = <Value>(value: Value): Value => compact(value, options, { alias }) as Value;
    const modelCalls = followModelCalls(copy);
    let told: { runId?: string; messages: readonly Message[] } = { messages: [] };
    return {
      beforeSnapshot(context) {
        const [{ runId, messages }, from] = [context, told.messages.length];
        const run = runId === told.runId ? [] : [runEventOf(loop, context)];
        told = { runId, messages };
        const added = messages
          .slice(from)
          .map((message, at) => ({ type: 'message', index: from + at, message }) as const);
        return [...run, ...added.map(copy)];
      },
      afterSnapshot: followRequests(options, alias),
      onModelCall: (request) => modelCalls(request, told.messages),
    };
  };
}
