import { agent, createLoopMachine, memoryStore, toDefinition, toMermaid } from 'loopchart';
import { describe, expect, it } from 'vitest';
import { createMachine, fromPromise } from 'xstate';
import { fillBlocks } from '../../scripts/generated-blocks.js';
import { graphOf } from '../../src/diagram/graph.js';

const noShell = () => 'allow';
const loop = createLoopMachine(agent('worker', { guardrails: [noShell, () => 'allow'] }), {
  model: 'none',
  apiKey: 'sk-never-shown',
  store: memoryStore(),
});

const door = createMachine({
  id: 'door',
  initial: 'shut',
  on: { burn: '.gone' },
  states: {
    shut: {
      initial: 'free',
      on: { knock: { actions: 'echo' } },
      states: { free: { on: { lock: 'locked', push: '#door.open' } }, locked: { on: { reset: '#door.shut' } } },
    },
    open: { on: { pull: 'shut', wind: { guard: 'isStrong', target: 'shut' } } },
    gone: { type: 'final' },
  },
});

describe('toMermaid', () => {
  it('nests states, merges arrows, and joins no box to its own child', () => {
    expect(toMermaid(door)).toMatchInlineSnapshot(`
      "stateDiagram-v2
        state "shut" as s1 {
          state "free" as s2
          [*] --> s2
          state "locked" as s3
          state "any state" as s1_any
          s1_any : ↻ knock / echo
        }
        [*] --> s1
        state "open" as s4
        state "gone" as s5
        s5 --> [*]
        state "any state" as s0_any
        s0_any --> s5 : burn
        s2 --> s3 : lock
        s2 --> s4 : push
        s3 --> s2 : reset
        s4 --> s1 : pull,<br>wind [isStrong]"
    `);
  });

  it('draws a deeper state as part of its parent', () => {
    expect(toMermaid(door, { depth: 1 })).toMatchInlineSnapshot(`
      "stateDiagram-v2
        state "shut" as s1
        s1 : ↻ knock / echo
        [*] --> s1
        state "open" as s4
        state "gone" as s5
        s5 --> [*]
        state "any state" as s0_any
        s0_any --> s5 : burn
        s1 --> s4 : push
        s4 --> s1 : pull,<br>wind [isStrong]"
    `);
  });

  it("shows every state and guard of the loop, and the agent's guardrails in order", () => {
    const diagram = toMermaid(loop);
    const { states, transitions } = graphOf(loop);
    for (const { key } of states.slice(1)) expect(diagram).toContain(`state "${key}"`);
    for (const { guard } of transitions.filter((each) => each.guard)) expect(diagram).toContain(`[${guard}]`);
    expect(diagram).toMatch(/↻ \[isDeniedBy noShell\]\n.*↻ \[isDeniedBy guardrail 2\]/);
  });

  it('marks what was missed, and nothing else', () => {
    const missed = { states: ['door.open'], transitions: ['door.open wind 0', 'door.shut knock 0'] };
    expect(toMermaid(door, { missed }).match(/✗.*|class .*/g)).toEqual([
      '✗ ↻ knock / echo',
      '✗ wind [isStrong]',
      'class s4 missed',
    ]);
  });

  it.each([
    { states: ['door.shut.locked'], transitions: [] },
    { states: [], transitions: ['door.shut.free lock 0'] },
  ])('marks the box that hides a miss: %j', (missed) => {
    expect(toMermaid(door, { missed, depth: 1 }).match(/class .*/g)).toEqual(['class s1 missed']);
  });

  it.each(['a"b', '<b>&amp;', 'x;y:z', '%%{init}%%', 'a\nb --> c', 'direction LR', '[[fork]]', '`*_$$', '#35;'])(
    'keeps %j as text',
    (text) => {
      const diagram = toMermaid(
        createMachine({ initial: 'a', states: { a: { on: { [text]: 'b' } }, b: {}, [text]: {} } }),
      );
      const written = [/state "(.*)" as s3/, /s1 --> s2 : (.*)/].map((pattern) => pattern.exec(diagram)[1]);
      for (const each of written) {
        expect(each.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code))).toBe(text);
        expect(each.replace(/#\d+;/g, '')).not.toMatch(/["<>&;:%{}`*_$#]|\[\[|direction\s/);
      }
    },
  );

  it.each([
    [{ depth: 0 }, 'options.depth must be an integer from 1 up'],
    [{ missed: { states: [] } }, 'options.missed.transitions must be a list'],
  ])('refuses %j', (options, message) => {
    expect(() => toMermaid(door, options)).toThrow(message);
  });

  it("replaces a page's stale diagram", async () => {
    const page = await fillBlocks('<!-- diagram: lifecycle -->\n```mermaid\nstale\n```\n', '.');
    expect(page).toContain('callingModel --> verifying : final reply');
    expect(page).not.toMatch(/stale|isFinalReply/);
  });
});

describe('toDefinition', () => {
  it('gives JSON from which XState builds the same chart', () => {
    const json = JSON.stringify(toDefinition(loop));
    expect(graphOf(createMachine(JSON.parse(json)))).toEqual(graphOf(loop));
    expect(json).not.toContain('sk-never-shown');
  });

  it('names logic that is written in place, and leaves data out', () => {
    const machine = createMachine({
      context: { secret: 1 },
      entry: noShell,
      invoke: [{ src: door, input: () => 1 }, { src: fromPromise(async () => 1) }],
    });
    expect(toDefinition(machine)).toEqual({ entry: { type: 'noShell' }, invoke: [{ src: 'door' }, { src: 'inline' }] });
  });
});

it.each([
  [{ id: 'agent', src: 'loop' }, 'agent done'],
  [{ src: 'loop' }, 'loop done'],
  [{ src: createMachine({}) }, 'actor done'],
])('names an invoked actor in words: %#', (invoke, label) => {
  const machine = createMachine({ initial: 'a', states: { a: { invoke: { ...invoke, onDone: 'b' } }, b: {} } });
  expect(toMermaid(machine)).toContain(`s1 --> s2 : ${label}`);
});
