import { defined } from '../../internal/json.js';
import type { Policy, Shape } from '../policy.js';
import type { Bounds, Budget } from './context.js';
import { requirePrices } from './prices.js';

/** What a shape must have in order to keep these bounds. Most charts have neither. */
export function transitionsFor({ maxCost, maxRepeats }: Budget = {}): Partial<Shape> {
  return {
    ...(maxCost !== undefined && { boundsCost: true }),
    ...(maxRepeats !== undefined && { boundsRepeats: true }),
  };
}

/** Refuses bounds that a run of this model could not keep. */
export function checkBounds(bounds: Bounds, model: string, { shape }: Policy): void {
  const unkept = defined({
    maxCost: shape.boundsCost ? undefined : bounds.maxCost,
    maxRepeats: shape.boundsRepeats ? undefined : bounds.maxRepeats,
  });
  for (const name of Object.keys(unkept)) {
    throw new TypeError(
      `This machine was built with no budget.${name}, so it cannot keep one; put it in the spec too.`,
    );
  }
  if (bounds.maxCost !== undefined) requirePrices([model, ...(shape.fallbacks ?? [])], shape.prices);
}
