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
  if (bounds.maxCost !== undefined && !shape.boundsCost) throw cannotKeep('maxCost');
  if (bounds.maxRepeats !== undefined && !shape.boundsRepeats) throw cannotKeep('maxRepeats');
  if (bounds.maxCost !== undefined) requirePrices([model, ...(shape.fallbacks ?? [])], shape.prices);
}

function cannotKeep(name: keyof Budget): TypeError {
  return new TypeError(`This machine was built with no budget.${name}, so it cannot keep one; put it in the spec too.`);
}
