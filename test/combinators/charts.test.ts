import { getEventListeners } from 'node:events';
import { createUntilMachine, createWhileMachine, loopUntil, loopWhile, toDefinition } from 'loopchart';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createActor, createMachine, toPromise } from 'xstate';
import { graphOf, labelOf } from '../../src/diagram/graph.js';
import { deferred, never, throwing } from '../support/loop.js';

const cancelled = new Error('enough');
const forms = [
  {
    name: 'until',
    run: (step, goesOn, options) => loopUntil(0, { maxIters: 1e9, step, done: () => !goesOn(), ...options }),
    machine: (step) => createUntilMachine({ maxIters: 2, step, done: () => false }),
    input: { state: 'start' },
    output: { exit: 'exhausted', state: 'next', iterations: 2 },
    onePass: ['checking', 'stepping', 'checking', 'done'],
    states: ['checking', 'stepping', 'yielding', 'done', 'exhausted', 'cancelled'],
    guards: ['isDone', 'isOutOfSteps', 'isBatchFull'],
  },
  {
    name: 'while',
    run: (app, goesOn, options) => loopWhile(app, goesOn, options)({}),
    machine: (app) => createWhileMachine(app, () => true, { maxPasses: 2 }),
    input: { env: 'start' },
    output: { exit: 'exhausted', env: 'start', passes: 2 },
    onePass: ['running', 'checking', 'done'],
    states: ['running', 'checking', 'yielding', 'done', 'exhausted', 'cancelled'],
    guards: ['isFinished', 'isOutOfPasses', 'isBatchFull'],
  },
];

describe.each(forms)('the $name chart', ({ name, run, machine, input, output, onePass, states, guards }) => {
  const always = () => true;
  const watching = (seen) => (event) => {
    if (event.type === '@xstate.snapshot' && event.snapshot.value) seen.push(event.snapshot.value);
  };
  function useClock() {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
  }

  it.each([new Error('mine'), 'text', undefined, { code: 7 }])(
    'rejects with the very %o that was thrown',
    async (error) => {
      await expect(run(throwing(error), always)).rejects.toBe(error);
      await expect(run(() => Promise.reject(error), always)).rejects.toBe(error);
      await expect(run(always, throwing(error))).rejects.toBe(error);
    },
  );

  it('calls nothing once its signal has fired', async () => {
    const call = vi.fn();
    await expect(run(call, call, { signal: AbortSignal.abort('early') })).rejects.toBe('early');
    expect(call).not.toHaveBeenCalled();
  });

  it('is cancelled while a pass hangs, and tells the pass', async () => {
    const [controller, started, seen] = [new AbortController(), deferred(), []];
    const hang = (_, { signal }) => {
      started.resolve(signal);
      return never();
    };
    const running = run(hang, always, { signal: controller.signal, inspect: watching(seen) });
    const signal = await started.promise;
    controller.abort(cancelled);
    await expect(running).rejects.toBe(cancelled);
    expect([signal.aborted, seen.at(-1)]).toEqual([true, 'cancelled']);
  });

  it('starts no pass after one that cancelled it', async () => {
    const controller = new AbortController();
    const step = vi.fn(() => controller.abort(cancelled));
    await expect(run(step, always, { signal: controller.signal })).rejects.toBe(cancelled);
    expect(step).toHaveBeenCalledTimes(1);
  });

  it('shows its states to an inspector, even one that throws, and lets go of its signal', async () => {
    const [{ signal }, seen, step] = [new AbortController(), [], vi.fn()];
    const next = (event) => {
      watching(seen)(event);
      throw new Error('a broken inspector');
    };
    await run(step, () => step.mock.calls.length < 1, { signal, inspect: { next } });
    expect(seen).toEqual(onePass);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  it.each([
    ['instant', 0, 250],
    ['slow', 10, 2],
  ])("lets a timer's cancel through between batches of %s passes", async (_, passMs, expected) => {
    useClock();
    const controller = new AbortController();
    setTimeout(() => controller.abort(cancelled));
    let passes = 0;
    const step = () => {
      passes++;
      vi.setSystemTime(Date.now() + passMs);
    };
    const ending = run(step, () => passes < 100_000, { signal: controller.signal }).catch((reason) => reason);
    await vi.runAllTimersAsync();
    expect([await ending, passes]).toEqual([cancelled, expected]);
  });

  it('gives its output or its error to a parent that invokes it', async () => {
    const invoking = (src) => {
      const parent = createMachine({
        initial: 'looping',
        output: ({ event }) => event.output,
        states: {
          looping: { invoke: { src, input, onDone: 'ended', onError: 'failed' } },
          ended: { type: 'final', output: ({ event }) => event.output },
          failed: { type: 'final', output: ({ event }) => ({ failed: event.error }) },
        },
      });
      return toPromise(createActor(parent).start());
    };
    expect(await invoking(machine(() => 'next'))).toEqual(output);
    expect(await invoking(machine(throwing('boom')))).toEqual({ failed: 'boom' });
  });

  it('is drawn from its definition, with its states and named guards', () => {
    const graph = graphOf(createMachine(toDefinition(machine(always))));
    expect(graph.states.map(({ key }) => key)).toEqual([name, ...states]);
    expect(graph.states.filter(({ description }) => !description)).toEqual([]);
    expect(graph.transitions.map(labelOf)).toEqual(
      expect.arrayContaining([...guards.map((guard) => `check done [${guard}]`), 'after nextTurn', 'cancel']),
    );
    expect(graph).toEqual(graphOf(machine(always)));
  });
});
