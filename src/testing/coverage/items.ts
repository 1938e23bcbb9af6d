import { type ChartTransition, graphOf, labelOf } from '../../diagram/graph.js';
import type { LoopMachine } from '../../machines/loop-machine.js';
import type { CoverageItem } from './path-coverage.js';

/** A chart's states and transitions. A label, unlike an id, is the same in the charts of different agents. */
export function itemsOf(machine: LoopMachine): Record<'states' | 'transitions', CoverageItem[]> {
  const { states, transitions } = graphOf(machine);
  return {
    states: states.map(({ id }) => ({ id, label: short(id, machine.id) })),
    transitions: transitions.map((transition) => ({ id: transition.id, label: inWords(transition, machine.id) })),
  };
}

export function inWords(transition: ChartTransition, machineId: string): string {
  const { source, target, actions } = transition;
  const effect = target ? `→ ${short(target, machineId)}` : actions[0] && `/ ${actions[0]}`;
  return [`${short(source, machineId)}:`, labelOf(transition), effect].filter(Boolean).join(' ');
}

function short(stateId: string, machineId: string): string {
  return stateId.startsWith(`${machineId}.`) ? stateId.slice(machineId.length + 1) : stateId;
}
