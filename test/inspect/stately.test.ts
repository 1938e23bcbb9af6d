import { createInspector } from '@statelyai/inspect';
import { agent, createLoopMachine } from 'loopchart';
import { connectInspector } from 'loopchart/inspect';
import { reply, scriptedModel } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { assign, createActor, createMachine, fromPromise, sendTo, toPromise } from 'xstate';
import { callAdd, play } from '../support/loop.js';

/** Stately's observer and ours, each with a real inspector of its own, behind one `inspect`. */
function sideBySide() {
  const [theirs, ours] = [[], []];
  const into = (events) =>
    createInspector(
      { send: (event) => events.push(JSON.parse(JSON.stringify(event))) },
      { serializationDepthLimit: 50 },
    );
  const observers = [into(theirs).inspect.next, connectInspector({ to: into(ours) }).inspect];
  return { theirs, ours, inspect: (event) => observers.forEach((observe) => observe(event)) };
}
const tick = () => new Promise((resolve) => setTimeout(resolve, 0));
const unprefixed = (events) => JSON.parse(JSON.stringify(events).replace(/"[\w-]{8}:(x:\d+)"/g, '"$1"'));

it("sends what Stately's observer sends, field for field, for a tree of three actors", async () => {
  const child = createMachine({
    id: 'oven',
    initial: 'cold',
    invoke: { id: 'clock', src: fromPromise(() => new Promise(() => {})), input: { zone: 'UTC' } },
    states: { cold: { on: { heat: 'hot' } }, hot: { tags: 'busy' } },
  });
  const machine = createMachine({
    id: 'kitchen',
    context: { dish: 'none' },
    initial: 'open',
    invoke: { id: 'leftOven', src: child },
    states: {
      open: {
        on: {
          order: {
            target: 'cooking',
            actions: [assign({ dish: ({ event }) => event.dish }), sendTo('leftOven', { type: 'heat', to: 200 })],
          },
        },
      },
      cooking: {},
    },
  });
  const { theirs, ours, inspect } = sideBySide();
  const actor = createActor(machine, { inspect }).start();
  await tick();
  actor.send({ type: 'order', dish: 'pie' });
  await tick();

  const comparable = (events) =>
    events
      .map(({ createdAt, definition, ...rest }) => ({
        ...rest,
        createdAt: /^\d+$/.test(createdAt),
        states: definition && Object.keys(JSON.parse(definition).states ?? {}).sort(),
      }))
      // Ours tells of a snapshot at its microstep, which is before what the step sends.
      .sort((a, b) => `${a.type}${a.sessionId}`.localeCompare(`${b.type}${b.sessionId}`));
  expect(theirs.map(({ name }) => name).filter(Boolean)).toEqual(['kitchen', 'leftOven', 'clock']);
  expect(comparable(unprefixed(ours))).toEqual(comparable(theirs));
});

it("gives a loop's events the same fields, root and tree as Stately's observer", async () => {
  const { theirs, ours, inspect } = sideBySide();
  await play([callAdd(), reply.text('3')], { options: { inspect } });
  await tick();
  const tree = (events) =>
    events
      .filter(({ name }) => name)
      .map(({ name, sessionId, parentId, rootId }) => [name, sessionId, parentId, rootId]);
  const shapes = (events) => new Set(events.map((event) => `${event.type} ${Object.keys(event).sort().join()}`));
  expect(tree(unprefixed(ours))).toEqual(tree(theirs));
  expect(shapes(ours)).toEqual(shapes(theirs));
  expect(new Set(ours.map(({ rootId }) => rootId))).toEqual(new Set([ours[0].sessionId]));
  expect(Object.keys(ours[0].snapshot)).toEqual(expect.arrayContaining(['status', 'value', 'context', 'children']));
});

it("leaves out the context in a loop's input", async () => {
  const { ours, inspect } = sideBySide();
  const machine = createLoopMachine(agent('a'), scriptedModel([reply.text('Done.')]).options);
  const input = { prompt: 'Go', context: { user: 'private' } };
  await toPromise(createActor(machine, { input, inspect }).start());
  expect(JSON.stringify(ours)).toContain('Done.');
  expect(JSON.stringify(ours)).not.toContain('private');
});

it('redacts the first snapshot and the event beside a snapshot', async () => {
  const events = [];
  const to = createInspector({ send: (event) => events.push(event) });
  const { inspect } = connectInspector({ to, redact: (text) => text.replaceAll('hunter2', '***') });
  await play([reply.text('It is hunter2')], { options: { inspect, systemPrompt: 'hunter2' } });
  expect(JSON.stringify(events)).toContain('***');
  expect(JSON.stringify(events)).not.toContain('hunter2');
});

it("announces an actor that is never started, obeys the filter, and leaves the inspector's adapter as it was", async () => {
  const send = vi.fn();
  const to = createInspector({ send }, { filter: ({ type }) => type === '@xstate.actor' });
  const { inspect, close } = connectInspector({ to });
  const machine = createMachine({ initial: 'a', states: { a: {} } });
  createActor(machine, { inspect }).start();
  createActor(machine, { inspect });
  await close();
  expect(send.mock.calls.map(([{ snapshot }]) => snapshot.value)).toEqual(['a', 'a']);
  expect(to.adapter.send).toBe(send);
});
