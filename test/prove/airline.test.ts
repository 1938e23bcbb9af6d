import { agent } from 'loopchart';
import { expect, it } from 'vitest';
import { calls, claims } from '../../examples/airline/claims.js';
import { airline } from '../../examples/airline/policy.js';
import { refuted } from './support.js';

it.each(['requires get_reservation_details', 'basic economy keeps its flights'])(
  "loses the airline's claim about upgrades without the rule that ends in %j",
  async (name) => {
    const rules = airline.spec.rules.filter(({ id }) => !id.endsWith(name));
    const error = await refuted({ agent: agent('lax', { ...airline.spec, rules }), calls, claims: claims.slice(0, 1) });
    expect(error.kind).toBe('brokenClaim');
  },
);
