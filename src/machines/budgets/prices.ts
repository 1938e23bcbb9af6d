import { anObject, type Check, expecting, shape } from '../../internal/check.js';
import type { Fields } from '../../internal/json.js';
import { addUsage, NO_USAGE, type Usage } from '../../transcript/reply.js';

/** What a million tokens of a model cost, in any one currency. */
export interface Price {
  /** For prompt tokens. */
  input: number;
  /** For completion tokens. */
  output: number;
  /** For prompt tokens that are read from the cache; `input` by default. */
  cachedInput?: number;
  /** For prompt tokens that are written to the cache; `input` by default. */
  cacheWrite?: number;
}

/** Prices, by the name under which a model is asked for. */
export type Prices = Readonly<Record<string, Price>>;

export const aCost: Check = expecting(
  'a finite number from 0 up',
  (value) => Number.isFinite(value) && Number(value) >= 0,
);

const aPrice = shape({ input: aCost, output: aCost, cachedInput: aCost, cacheWrite: aCost }, ['input', 'output']);

export const somePrices: Check = (value, path) => {
  anObject(value, path);
  for (const [model, price] of Object.entries(value as Fields)) aPrice(price, `${path}[${JSON.stringify(model)}]`);
};

export function priceOf(model: string, prices: Prices = {}): Price | undefined {
  return Object.hasOwn(prices, model) ? prices[model] : undefined;
}

/** A bound that some calls do not count against is no bound. */
export function requirePrices(models: readonly string[], prices: Prices | undefined): void {
  const unpriced = models.find((model) => !priceOf(model, prices));
  if (unpriced === undefined) return;
  const message = `budget.maxCost needs a price for the model ${JSON.stringify(unpriced)}; add it to options.prices.`;
  throw Object.assign(new TypeError(message), { code: 'no_price' });
}

/** One call's usage with its cost, if its model has a price. */
export function priced(given: Usage, model: string, prices: Prices | undefined): Usage {
  const price = priceOf(model, prices);
  if (!price) return given;
  const usage = addUsage(NO_USAGE, { ...given, cost: undefined });
  const { promptTokens, totalTokens, cachedTokens = 0, cacheWriteTokens = 0 } = usage;
  const { input, output, cachedInput = input, cacheWrite = input } = price;
  const fresh = Math.max(0, promptTokens - cachedTokens - cacheWriteTokens);
  // Some servers count reasoning in the total alone, and bill it as output.
  const written = totalTokens - promptTokens;
  const perMillion = fresh * input + cachedTokens * cachedInput + cacheWriteTokens * cacheWrite + written * output;
  return addUsage(usage, { ...NO_USAGE, cost: perMillion / 1e6 });
}
