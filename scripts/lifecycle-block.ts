import { agent, createLoopMachine } from 'loopchart';
import { graphOf } from '../src/diagram/graph.js';
import { keyOf, lifecycleOf } from '../src/diagram/lifecycle.js';

/** The lifecycle that the visualizer draws, in Mermaid, for an agent that has a verifier. */
export function lifecycleBlock(argument: string): string {
  if (argument !== 'lifecycle')
    throw new Error(`There is no diagram "${argument}"; write <!-- diagram: lifecycle -->.`);
  // The machine is never started, so no request is made.
  const spec = { completion: { verify: () => ({ ok: true }), maxAttempts: 3 } };
  const machine = createLoopMachine(agent('agent', spec), { model: 'none', apiKey: 'none' });
  const { states, arrows } = lifecycleOf(graphOf(machine));
  return [
    'stateDiagram-v2',
    ...states.flatMap(({ name, caption }) => (caption ? `${keyOf(name)} : <b>${keyOf(name)}</b><br>${caption}` : [])),
    ...arrows.map(({ from, to, label }) => `${keyOf(from)} --> ${keyOf(to)} : ${label}`),
  ].join('\n  ');
}
