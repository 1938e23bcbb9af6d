import type { AnyActor, AnyMachineSnapshot, InspectionEvent } from 'xstate';
import type { InspectedEvent } from '../../inspect/protocol.js';
import { type Fields, toJson } from '../../internal/json.js';
import { isLoop } from '../../machines/is-loop.js';
import { inputOf } from '../../machines/xstate-internals.js';
import { isTool } from './child-steps.js';

/**
 * An inspection cuts long texts and lists, and an invariant would misjudge whatever lay past the cut. This puts back,
 * from the event that it was made of, all that steps are read from.
 */
export function uncut(event: InspectedEvent, actor: AnyActor, source: InspectionEvent): InspectedEvent {
  if (event.type === '@xstate.actor') {
    const hasArgs = isTool(event) || event.name === 'validateCalls';
    return hasArgs ? { ...event, snapshot: { ...event.snapshot, input: toJson(inputOf(actor)) } } : event;
  }
  if (event.type === '@xstate.snapshot') {
    const { machine, context } = ('snapshot' in source ? source.snapshot : {}) as Partial<AnyMachineSnapshot>;
    if (!isLoop(machine)) return event;
    // Each snapshot's own list of messages would add up to the transcript squared.
    return { ...event, snapshot: { ...event.snapshot, context: { ...(context as Fields), messages: undefined } } };
  }
  const isRead =
    !event.emitted && source.type === '@xstate.event' && /^(answer$|xstate\.done\.)/.test(source.event.type);
  return isRead ? { ...event, event: source.event } : event;
}
