import type { LoopContext } from '../machines/context.js';
import type { MachineEvent } from '../machines/events.js';

/** What the chart gives a guard. */
export interface GuardArgs {
  context: LoopContext;
  event: MachineEvent;
}
