import type { AnyActor, AnyEventObject } from 'xstate';
import type { Answer } from '../../domain/pending.js';
import { idBehind } from '../../inspect/aliases.js';
import { messageOf } from '../../internal/fault.js';
import { isRecord } from '../../internal/json.js';
import type { LoopContext } from '../../machines/context.js';
import { isLoop } from '../../machines/is-loop.js';
import { scopeOf } from '../../machines/scope.js';
import { machineOf } from '../../machines/xstate-internals.js';

/** What a page asks of a run. */
export type Command = { sessionId: string } & (
  | { type: 'cancel' }
  | { type: 'answer'; answer: Answer }
  | { type: 'message'; prompt: string }
);

const MOVED_ON = 'The run cannot take that: it has moved on.';

/** Sends a loop an answer, a message or a cancel, and nothing else. It gives the reason if the loop did not take it. */
export async function carryOut(
  command: unknown,
  actorOf: (sessionId: string) => AnyActor | undefined,
): Promise<string | undefined> {
  const { type, sessionId, answer, prompt } = isRecord(command) ? command : {};
  const actor = typeof sessionId === 'string' ? actorOf(sessionId) : undefined;
  const loop = actor && isLoop(machineOf(actor)) ? actor : undefined;
  if (type === 'message' && typeof prompt === 'string') {
    const refusal = loop ? await steer(loop, prompt).catch(messageOf) : MOVED_ON;
    // The page has cleared its field by now.
    return refusal && `${refusal} Your message was: ${prompt}`;
  }
  if (loop && type === 'answer' && isRecord(answer))
    return offer(loop, { type, answer: { ...answer, id: idBehind(loop, answer.id) } });
  return loop && type === 'cancel' ? offer(loop, { type }) : MOVED_ON;
}

async function steer(loop: AnyActor, prompt: string): Promise<string | undefined> {
  const throughHost = scopeOf((loop.getSnapshot() as { context: LoopContext }).context).steer;
  if (!throughHost) return offer(loop, { type: 'message', prompt });
  const { cause, stoppedBy } = await throughHost(prompt);
  return cause === 'inputDenied' ? `The thread did not take that (${stoppedBy}).` : undefined;
}

function offer(loop: AnyActor, event: AnyEventObject): string | undefined {
  if (!(loop.getSnapshot() as { can(event: AnyEventObject): boolean }).can(event)) return MOVED_ON;
  loop.send(event);
  return undefined;
}
