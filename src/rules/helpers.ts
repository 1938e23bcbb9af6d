import { atMost } from './helpers/at-most.js';
import { beforeDone } from './helpers/before-done.js';
import { never } from './helpers/never.js';
import { requires } from './helpers/requires.js';

/**
 * Makes the commonest rules. Each is an ordinary machine.
 *
 * @example
 * agent('support', { rules: [rule.requires(refund, { after: lookUp, key: 'orderId' }), rule.atMost(refund, 3)] });
 */
export const rule = {
  /** `tool` may start only once `after` has succeeded, with the same `key`, and no `resetBy` has started since. */
  requires,
  /** `tool` may not start once `after` has started. */
  never,
  /** `tool` may start only `count` times, or that often for each value of `key`. */
  atMost,
  /** The run is not done until `tool` has succeeded. With `after`: only if that has started, and since it last did. */
  beforeDone,
};
