import type { AnyActor, AnyMachineSnapshot } from 'xstate';
import type { Answer } from '../../domain/pending.js';
import { idBehind } from '../../inspect/aliases.js';
import { isRecord } from '../../internal/json.js';

/** What a page asks of a run. */
export type Command = { sessionId: string } & ({ type: 'cancel' } | { type: 'answer'; answer: Answer });

/** Sends a run an answer or a cancel, and nothing else. It gives the reason if the run cannot take it. */
export function carryOut(command: unknown, actorOf: (sessionId: string) => AnyActor | undefined): string | undefined {
  const { type, sessionId, answer } = isRecord(command) ? command : {};
  const actor = actorOf(String(sessionId));
  const given = actor && isRecord(answer) ? { ...answer, id: idBehind(actor, answer.id) } : answer;
  const event = type === 'answer' ? { type, answer: given } : { type: 'cancel' };
  const snapshot = actor?.getSnapshot() as Partial<AnyMachineSnapshot> | undefined;
  if (type !== event.type || !snapshot?.can?.(event)) return 'The run cannot take that: it has moved on.';
  actor?.send(event);
  return undefined;
}
