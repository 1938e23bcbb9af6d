import type { createInspector } from '@statelyai/inspect';
import type { AnyActor } from 'xstate';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { type Fields, isRecord } from '../internal/json.js';
import type { InspectedEvent } from './protocol.js';
import type { Sink } from './translate.js';

type Inspector = ReturnType<typeof createInspector>;

export type StatelyInspector = Pick<Inspector, 'actor' | 'event' | 'snapshot'> & Partial<Pick<Inspector, 'adapter'>>;

/**
 * Gives an inspector the fields that its own observer would. That observer is of no use here, as it works on a timer,
 * where nothing can catch what the inspector throws.
 */
export function statelySink(inspector: StatelyInspector): Sink {
  const waiting: Parameters<Sink>[] = [];
  // XState announces an actor before it has a snapshot, and the announcement must hold one. The rest keep their order.
  const drain = (): void => {
    while (waiting[0] && hasSnapshot(waiting[0][1])) {
      const [event, , inFull] = waiting.shift() as Parameters<Sink>;
      ignoreFailure(() => handOver(inspector, { ...event, ...inFull?.() }));
    }
  };
  return (...item) => {
    waiting.push(item);
    drain();
    // No further event comes from an actor that is never started.
    if (waiting.length === 1) queueMicrotask(drain);
  };
}

function hasSnapshot(actor: AnyActor): boolean {
  // Until then, XState's development build throws, and its production build gives nothing.
  try {
    return actor.getSnapshot() !== undefined;
  } catch {
    return false;
  }
}

/** Goes through the inspector's methods, so that its own filter and sanitizers still apply. */
function handOver(inspector: StatelyInspector, inspected: InspectedEvent): void {
  const { sessionId, rootId } = inspected;
  const tree = inspected.type === '@xstate.actor' && { name: inspected.name, parentId: inspected.parentId };
  withFields(inspector, { id: null, rootId, ...tree }, () => {
    if (inspected.type === '@xstate.event') inspector.event(sessionId, inspected.event, { source: inspected.sourceId });
    if (inspected.type === '@xstate.snapshot')
      inspector.snapshot(sessionId, inspected.snapshot, { event: inspected.event });
    if (inspected.type !== '@xstate.actor') return;
    // `actor` ignores a definition or a parent that it is told of, and reads both from the actor.
    const standIn = {
      sessionId,
      logic: { config: JSON.parse(inspected.definition) as unknown },
      _parent: inspected.parentId === undefined ? undefined : { sessionId: inspected.parentId },
    };
    inspector.actor(standIn as unknown as AnyActor, inspected.snapshot);
  });
}

/** The methods take no root or name, and make up their own, so these are put right on the way into the adapter. */
function withFields({ adapter }: StatelyInspector, fields: Fields, call: () => void): void {
  if (!adapter) return call();
  const send: unknown = Reflect.get(adapter, 'send');
  const mended = (event: unknown): unknown => {
    // The inspector's `serialize` may have given another shape, or left a field out on purpose.
    if (!isRecord(event) || !('sessionId' in event)) return event;
    const kept = Object.entries(fields).filter(([key]) => key === 'rootId' || key in event);
    return { ...event, ...Object.fromEntries(kept) };
  };
  Reflect.set(adapter, 'send', (event: unknown) => (send as (event: unknown) => void).call(adapter, mended(event)));
  try {
    call();
  } finally {
    Reflect.set(adapter, 'send', send);
  }
}
