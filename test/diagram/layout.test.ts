import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createMachine } from 'xstate';
import { graphOf } from '../../src/diagram/graph.js';
import { layoutOf } from '../../visualizer/chart/layout.js';

const measure = (text) => text.length * 7;

it('joins siblings, and names the inner states that a transition leaves and enters', () => {
  const { boxes, lines } = layoutOf(
    createMachine({
      initial: 'shut',
      on: { burn: '.open' },
      states: {
        shut: { initial: 'free', on: { knock: {} }, states: { free: { on: { push: '#open' } }, locked: {} } },
        open: { id: 'open', on: { slam: 'shut.locked', pull: 'shut' } },
      },
    }),
    measure,
  );
  const texts = ({ rows }) => rows.map(({ text }) => text);
  expect(lines.map(texts)).toEqual([['push from free'], ['slam to locked', 'pull']]);
  expect(boxes.flatMap(texts)).toEqual(['burn → open', '⊘ knock']);
});

const KEYS = ['a', 'constructor', 'a rather long name'];
const { tree } = fc.letrec((tie) => ({
  tree: fc.record({
    isParallel: fc.boolean(),
    targets: fc.array(fc.nat(), { maxLength: 3 }),
    children: fc.oneof({ maxDepth: 3 }, fc.constant([]), fc.array(tie('tree'), { minLength: 1, maxLength: 3 })),
  }),
}));

function machineOf(root) {
  const all = (node) => [node, ...node.children.flatMap(all)];
  const nodes = all(root);
  const configOf = (node) => ({
    id: `s${nodes.indexOf(node)}`,
    on: Object.fromEntries(node.targets.map((target, index) => [`event ${index}`, `#s${target % nodes.length}`])),
    ...(node.children.length > 0 && (node.isParallel ? { type: 'parallel' } : { initial: 'a' })),
    states: Object.fromEntries(node.children.map((child, index) => [KEYS[index], configOf(child)])),
  });
  return createMachine(configOf(root));
}

const SLACK = 0.01;
const holds = (a, b) =>
  b.x >= a.x - SLACK &&
  b.y >= a.y - SLACK &&
  b.x + b.width <= a.x + a.width + SLACK &&
  b.y + b.height <= a.y + a.height + SLACK;
const areApart = (a, b) =>
  a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y;

it('writes each transition of any machine once, with each state inside its parent and nothing on top of another', () => {
  fc.assert(
    fc.property(tree, (root) => {
      const machine = machineOf(root);
      const { boxes, lines, width, height } = layoutOf(machine, measure);
      const written = [...boxes, ...lines].flatMap(({ rows }) => rows.map(({ transition }) => transition.id));
      expect(written.sort()).toEqual(
        graphOf(machine)
          .transitions.map(({ id }) => id)
          .sort(),
      );

      const frameOf = ({ state }) =>
        boxes.find((box) => box.state.id === state.parent) ?? { x: 0, y: 0, width, height };
      expect(boxes.filter((box) => !holds(frameOf(box), box))).toEqual([]);
      const parts = [...boxes.filter(({ isGroup }) => !isGroup), ...lines.map(({ label }) => label)];
      expect(parts.filter((part) => parts.some((other) => other !== part && !areApart(part, other)))).toEqual([]);
    }),
    { seed: 1, numRuns: 150 },
  );
});
