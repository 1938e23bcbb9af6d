import { type Fields, isPlainObject } from '../internal/json.js';
import type { RunContext } from '../transcript/run.js';
import type { SavedInput } from './folded.js';

/** A `send` in this process. It has its `context` only for as long as it waits. */
export interface Sender {
  context?: RunContext;
}

export const senders: WeakMap<SavedInput, Sender> = new WeakMap();

/** Contexts that differ any deeper count as different, so a cycle does no harm. */
const MAX_DEPTH = 8;

/** Whether this process knows that a message was sent with this context. */
export function wasSentWith(message: SavedInput, context?: RunContext): boolean {
  return isSame(senders.get(message)?.context, context, MAX_DEPTH);
}

/** The context that all of these inputs were sent with, if there is one. */
export function commonContext(inputs: readonly SavedInput[]): Sender['context'] {
  const context = inputs[0] && senders.get(inputs[0])?.context;
  return inputs.every((input) => wasSentWith(input, context)) ? context : undefined;
}

/** An instance of a class is the same only as itself, since its fields may not show who it is. */
function isSame(a: unknown, b: unknown, depth: number): boolean {
  if (Object.is(a, b)) return true;
  const isData = [a, b].every(Array.isArray) || [a, b].every(isPlainObject);
  if (!isData || depth === 0) return false;
  const [one, other] = [a, b] as [Fields, Fields];
  const keys = Reflect.ownKeys(one) as string[];
  return (
    keys.length === Reflect.ownKeys(other).length &&
    keys.every((key) => Object.hasOwn(other, key) && isSame(one[key], other[key], depth - 1))
  );
}
