import type { IncompleteCause } from '../domain/outcome.js';
import type { Policy } from './policy.js';

/** The action that records why a run stops short. */
export function stop(cause: IncompleteCause): { type: 'stop'; params: { cause: IncompleteCause } } {
  return { type: 'stop', params: { cause } };
}

/** XState takes the first transition whose guard holds, so this holds later ones back until the store catches up. */
export function untilSaved({ isDurable }: Policy): { guard: 'isSaving' }[] {
  return isDurable ? [{ guard: 'isSaving' }] : [];
}
