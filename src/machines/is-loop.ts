import { isRecord } from '../internal/json.js';

/** Whether a machine, or its definition as JSON, is a loop's. A user's own machine may have the same id. */
export function isLoop(machine: unknown): boolean {
  return isRecord(machine) && machine.id === 'loop' && isRecord(machine.states) && 'verifying' in machine.states;
}
