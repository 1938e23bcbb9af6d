import type { AnyStateMachine } from 'xstate';
import { type Fields, isRecord } from '../internal/json.js';

/** These hold code or live data, and no structure. */
const DROPPED = new Set(['context', 'input', 'output', 'params', 'types']);

/**
 * A machine's definition as JSON, which Stately's editor imports and `createMachine` takes. Code is left out;
 * guards, actions and actors keep their names.
 *
 * @example
 * writeFileSync('loop.json', JSON.stringify(toDefinition(machine), null, 2));
 */
export function toDefinition(machine: AnyStateMachine): Fields {
  const { context: _, ...config } = machine.config as Fields;
  const text = JSON.stringify(config, function (this: Fields, key, value: unknown) {
    // Actor logic that is written in place. A machine has a `toJSON`, whose result `value` is.
    const logic = this[key];
    if (key === 'src' && isRecord(logic) && typeof logic.transition === 'function') return logic.id ?? 'inline';
    if (typeof value !== 'function') return value;
    return DROPPED.has(key) ? undefined : { type: value.name || 'inline' };
  });
  return JSON.parse(text) as Fields;
}
