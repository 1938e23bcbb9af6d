import { type LoopState, mapLeafStates } from './setup.js';
import type { StateName } from './state-path.js';

/** Has each leaf state emit `state` on entry, and each ending its `outcome`, so that the chart need not repeat it. */
export function announcing<States extends Record<string, LoopState>>(states: States): States {
  return mapLeafStates(states, (node, state) => {
    const params = { state: state as StateName };
    const outcome = node.meta ? [{ type: 'announceOutcome', params } as const] : [];
    return { ...node, entry: [{ type: 'announceState', params }, ...[node.entry ?? []].flat(), ...outcome] };
  });
}
