import { type AnyStateMachine, createMachine } from 'xstate';
import { type ChartGraph, graphOf } from '../../src/diagram/graph.js';
import type { Run } from '../model/run.js';

/** A run may resume under a changed agent, where the id of a transition means another one. */
export function definitionAt({ actors, definition }: Run, index: number): string {
  return actors.findLast(({ step }) => step <= index)?.introduction.definition ?? definition;
}

/** Works a thing out once for each definition, however many runs share it. */
export function byDefinition<Made>(make: (definition: string) => Made): (definition: string) => Made {
  const known = new Map<string, Made>();
  return (definition) => {
    const made = known.get(definition) ?? make(definition);
    known.set(definition, made);
    return made;
  };
}

/** The machine that a definition's JSON describes. It is only read, and never run. */
export const machineOf = byDefinition((definition): AnyStateMachine => createMachine(JSON.parse(definition)));

export const graphFor = byDefinition((definition): ChartGraph => graphOf(machineOf(definition)));
