import { agent, createLoopMachine } from 'loopchart';
import { useLoop } from 'loopchart/react';
import { scriptedModel } from 'loopchart/testing';
import { createElement } from 'react';
import { renderToString } from 'react-dom/server';
import { beforeAll, describe, expect, it } from 'vitest';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { bundleForBrowser } from './bundle-for-browser.js';

describe('useLoop on a server', () => {
  const machine = createLoopMachine(agent('clerk'), scriptedModel([]).options);
  const render = (...args) => renderToString(createElement(() => useLoop(...args).state));

  it('renders as idle', () => {
    expect(render(machine, { checkpoint: null })).toBe('idle');
  });

  it.each([
    [[agent('clerk')], 'machine must be what createLoopMachine'],
    [[undefined], 'machine must be what createLoopMachine'],
    [[machine, { chekpoint: {} }], 'options.chekpoint is not a known field'],
    [[machine, { inspect: true }], 'options.inspect must be a function or an observer'],
    [[machine, { checkpoint: '{}' }], 'The checkpoint is corrupt'],
  ])('refuses bad arguments (%#)', (args, message) => {
    expect(() => render(...args)).toThrow(message);
  });
});

describeWith('chromium', 'useLoop under StrictMode', (path) => {
  const open = pagesOf(path);
  let content;
  beforeAll(async () => {
    content = (await bundleForBrowser('test/embedding/harness.tsx')).code;
  }, 60_000);

  /** Runs the function in a page, and gives it the kit of `harness.tsx`. */
  async function inPage(scenario, argument?) {
    const page = await open('about:blank');
    await page.addScriptTag({ content });
    return page.evaluate(`(${scenario})(kit, ${JSON.stringify(argument)})`);
  }

  it('shows no rejected reply as its text under holdText', async () => {
    const seen = await inPage(async ({ rig, mount, reply }) => {
      const completion = { verify: () => ({ ok: false }), maxAttempts: 1 };
      const probe = mount((await rig([reply.text('A false claim.')], { holdText: true }, { completion })).machine);
      probe.loop.run('Go.');
      await probe.reaches('incomplete');
      return [probe.renders.map(({ text }) => text).join(''), probe.loop.messages.at(-1).content];
    });
    expect(seen).toEqual(['', 'A false claim.']);
  });

  it.each(['useMachine', 'useActorRef'])('repeats no work in %s either', async (hook) => {
    const seen = await inPage(async ({ rig, mountActor, reply, until, memoryStore }, hook) => {
      const counts = [];
      for (const store of [undefined, memoryStore()]) {
        const { machine, model, calls } = await rig([reply.call('pay'), reply.text('Paid.')], {
          store,
          waitFor: () => ({ ok: true }),
        });
        const { actor } = mountActor(machine, hook, { prompt: 'Pay.' });
        await until(() => actor.getSnapshot().status !== 'active');
        counts.push([actor.getSnapshot().output.status, model.requests.length, calls.length]);
      }
      return counts;
    }, hook);
    expect(seen).toEqual([
      ['done', 2, 1],
      ['done', 2, 1],
    ]);
  });

  it('does not run a tool again when useActorRef revives its actor', async () => {
    const seen = await inPage(async ({ rig, mountActor, reply, until }) => {
      const { machine, calls } = await rig([reply.call('hang'), reply.text('Unknown.')]);
      const { actor, render } = mountActor(machine, 'useActorRef', { prompt: 'Go.' });
      await until(() => calls.length > 0);
      render('hidden');
      await until(() => calls[0].signal.aborted);
      render('visible');
      await until(() => actor.getSnapshot().status !== 'active');
      return [calls.length, actor.getSnapshot().output.result.toolCalls[0].output];
    });
    expect(seen).toEqual([1, expect.stringMatching(/effect is unknown/)]);
  });

  it('steers a run that waits, and gives its output', async () => {
    const seen = await inPage(async ({ rig, mount, reply, thrownBy }) => {
      const { machine, calls } = await rig(
        [reply.call('pay'), reply.text('{"paid":false}')],
        {},
        { output: { type: 'object' } },
      );
      const probe = mount(machine);
      const early = thrownBy(() => probe.loop.steer('Too soon.'));
      probe.loop.run('Pay.');
      await probe.reaches('pending');
      probe.loop.steer('Do not.');
      await probe.reaches('done');
      return [early, calls.length, probe.loop.messages.at(-2).content, probe.loop.output];
    });
    expect(seen).toEqual([expect.stringMatching(/No run is under way/), 0, 'Do not.', { paid: false }]);
  });

  it.each(['plain', 'cancelling', 'guarded'])('makes one request and one actor for a %s mount effect', async (kind) => {
    const seen = await inPage(async ({ rig, mount, reply }, kind) => {
      const { machine, model } = await rig([reply.text('Hello.')]);
      const actors = new Set();
      const inspect = ({ actorRef }) => {
        if (actorRef?.logic === machine) actors.add(actorRef);
        throw new Error('An inspector that fails must not fail the run.');
      };
      let hasRun = false;
      const probe = mount(machine, { inspect }, ({ run, cancel }) => {
        if (!(kind === 'guarded' && hasRun)) run('Hi.');
        hasRun = true;
        return kind === 'cancelling' ? cancel : undefined;
      });
      await probe.reaches('done');
      return { mounts: probe.mounts, requests: model.requests.length, actors: actors.size, text: probe.loop.text };
    }, kind);
    expect(seen).toEqual({ mounts: 2, requests: 1, actors: 1, text: 'Hello.' });
  });

  it('holds a rule across a reload, with a call that waits behind an approval', async () => {
    const seen = await inPage(async ({ rig, mount, reply, rule }) => {
      const script = [reply.calls([{ name: 'pay' }, { name: 'pay' }]), reply.text('Paid once.')];
      const { machine, calls } = await rig(script, {}, { rules: [rule.atMost('pay', 1)] });
      const first = mount(machine);
      first.loop.run('Pay.');
      await first.reaches('pending');
      const checkpoint = JSON.parse(JSON.stringify(first.loop.checkpoint));
      first.unmount();
      const second = mount(machine, { checkpoint });
      await second.reaches('pending');
      second.loop.answer({ id: second.loop.requests[0].id, ok: true });
      await second.reaches('done');
      return { paid: calls.length, last: second.loop.messages.at(-2).content };
    });
    expect(seen).toEqual({ paid: 1, last: expect.stringContaining('denied: The rule "at most 1 pay"') });
  });

  it('streams text, drops what is discarded, and keeps the checkpoint still meanwhile', async () => {
    const seen = await inPage(async ({ rig, mount, openStream, until }) => {
      const stream = openStream();
      const { machine } = await rig([stream.reply], { retryBaseMs: 60_000 });
      const probe = mount(machine);
      probe.loop.run('Hi.');
      stream.write('One ');
      await until(() => probe.loop.text);
      const first = probe.loop;
      stream.write('two');
      await until(() => probe.loop.text !== first.text);
      const second = probe.loop;
      stream.cut();
      await probe.reaches('running.backingOff');
      const isStill = ['checkpoint', 'messages', 'requests', 'run'].every((key) => first[key] === second[key]);
      return { state: first.state, texts: [first.text, second.text, probe.loop.text], isStill };
    });
    expect(seen).toEqual({ state: 'running.callingModel', texts: ['One ', 'One two', ''], isStill: true });
  });

  it('gives a second run a new actor, of the latest machine', async () => {
    const [first, second] = await inPage(async ({ rig, mount, reply }) => {
      const probe = mount((await rig([reply.text('One.')])).machine);
      probe.loop.run('First.');
      await probe.reaches('done');
      const before = probe.loop;
      probe.render({ machine: (await rig([reply.text('Two.')])).machine });
      probe.loop.run('Second.', { history: before.messages });
      await probe.reaches('done');
      return [before.outcome, probe.loop.outcome];
    });
    expect(second.runId).not.toBe(first.runId);
    expect(second.result.messages.map(({ content }) => content)).toEqual(['First.', 'One.', 'Second.', 'Two.']);
  });

  it('runs a tool once when a mount effect answers the request of a checkpoint', async () => {
    const seen = await inPage(async ({ paused, mount }) => {
      const { probe, machine, model, calls } = await paused();
      const { checkpoint, outcome } = probe.loop;
      probe.unmount();
      const next = mount(machine, { checkpoint }, ({ answer, requests }) => answer({ id: requests[0].id, ok: true }));
      await next.reaches('done');
      return [outcome.status, next.mounts, calls.length, model.requests.length, next.loop.requests];
    });
    expect(seen).toEqual(['pending', 2, 1, 2, []]);
  });

  it.each([
    ['running.vetting', 1, 'paid'],
    ['running.callingTools', 0, 'interrupted'],
    ['running.callingModel', 0, 'paid'],
  ])('goes on once from a checkpoint taken in %s', async (state, calls, result) => {
    const seen = await inPage(async ({ paused, rig, mount, reply }, state) => {
      const { probe, id } = await paused();
      probe.renders.length = 0;
      probe.loop.answer({ id, ok: true });
      await probe.reaches('done');
      const { checkpoint } = probe.renders.find((loop) => loop.state === state);
      const { machine, model, calls } = await rig([reply.text('Over.')]);
      const next = mount(machine, { checkpoint });
      await next.reaches('done');
      return { requests: model.requests.length, calls: calls.length, result: next.loop.messages[2].content };
    }, state);
    expect(seen).toEqual({ requests: 1, calls, result: expect.stringContaining(result) });
  });

  it('shows a finished checkpoint at the first render, with no request', async () => {
    const seen = await inPage(async ({ rig, mount, reply }) => {
      const { machine, model } = await rig([reply.text('Hello.')]);
      const probe = mount(machine, {}, ({ run }) => run('Hi.'));
      await probe.reaches('done');
      const next = mount(machine, { checkpoint: probe.loop.checkpoint });
      await next.reaches('done');
      return [next.renders[0].outcome.status, next.loop.text, model.requests.length];
    });
    expect(seen).toEqual(['done', 'Hello.', 1]);
  });

  it.each([
    ['request', 'unmount'],
    ['tool', 'unmount'],
    ['request', 'cancel'],
    ['tool', 'cancel'],
  ])('aborts a %s on %s', async (...pair) => {
    const seen = await inPage(async ({ rig, mount, reply, until }, [work, how]) => {
      const { machine, model, calls } = await rig([work === 'tool' ? reply.call('hang') : reply.stall()]);
      const probe = mount(machine, {}, ({ run }) => run('Go.'));
      const started = work === 'tool' ? calls : model.requests;
      await until(() => started.length > 0);
      const wasAborted = started[0].signal.aborted;
      (how === 'cancel' ? probe.loop.cancel : probe.unmount)();
      await until(() => true);
      return { aborted: [wasAborted, started[0].signal.aborted], cause: probe.loop.outcome?.cause };
    }, pair);
    expect(seen).toEqual({ aborted: [false, true], cause: pair[1] === 'cancel' ? 'cancelled' : undefined });
  });

  it('starts nothing once it has unmounted', async () => {
    const seen = await inPage(async ({ rig, mount, until }) => {
      const events = [];
      const probe = mount((await rig([])).machine, { inspect: ({ type }) => events.push(type) });
      probe.unmount();
      probe.loop.run('Too late.');
      await until(() => true);
      return events;
    });
    expect(seen).toEqual([]);
  });

  it('keeps a pause while it is hidden, in its store too', async () => {
    const seen = await inPage(async ({ paused, memoryStore, until }) => {
      const store = memoryStore();
      const { probe, id, calls } = await paused({ store });
      probe.render({ mode: 'hidden' });
      await until(() => true);
      const [hidden] = await store.list();
      probe.render();
      await probe.reaches('pending');
      probe.loop.answer({ id, ok: true });
      await probe.reaches('done');
      return [hidden.status, (await store.list())[0].status, calls.length];
    });
    expect(seen).toEqual(['pending', 'done', 1]);
  });

  it('ignores an answer that an effect repeats when it is shown again', async () => {
    const seen = await inPage(async ({ rig, mount, reply, until }) => {
      const { machine, calls } = await rig([reply.call('pay'), reply.call('pay')]);
      const first = mount(machine);
      first.loop.run('Pay twice.');
      await first.reaches('pending');
      const [{ id }] = first.loop.requests;
      const probe = mount(machine, { checkpoint: first.loop.checkpoint }, (loop) => loop.answer({ id, ok: true }));
      await until(() => probe.loop.state === 'pending' && calls.length > 0);
      probe.render({ mode: 'hidden' });
      await until(() => true);
      probe.render();
      await until(() => true);
      return [probe.error?.message, probe.loop.state, calls.length];
    });
    expect(seen).toEqual([undefined, 'pending', 1]);
  });

  it('refuses an edit of a sign-off, which stays open', async () => {
    const seen = await inPage(async ({ rig, mount, reply, thrownBy, pending }) => {
      const completion = { verify: () => pending({ kind: 'approval', prompt: 'Send it?' }), maxAttempts: 1 };
      const probe = mount((await rig([reply.text('Dear Ann')], {}, { completion })).machine);
      probe.loop.run('Write.');
      await probe.reaches('pending');
      const [{ id }] = probe.loop.requests;
      const error = thrownBy(() => probe.loop.answer({ id, ok: true, args: { text: 'Dear Bob' } }));
      probe.loop.answer({ id, ok: true });
      await probe.reaches('done');
      return error;
    });
    expect(seen).toMatch(/sign-off has no arguments/);
  });

  it('begins a run while a cancelled one is still saving, and shows only the new one', async () => {
    const seen = await inPage(async ({ paused, memoryStore, loadCheckpoint }) => {
      const store = memoryStore();
      const { probe } = await paused({ store });
      probe.loop.cancel();
      probe.loop.run('Again.');
      await probe.reaches('done');
      return [(await loadCheckpoint(store, 'r')).stop.cause, probe.renders.some(({ state }) => state === 'incomplete')];
    });
    expect(seen).toEqual(['cancelled', false]);
  });

  it('refuses bad commands, and loses nothing by them', async () => {
    const seen = await inPage(async ({ paused, thrownBy }) => {
      const { probe, id } = await paused();
      const { run, answer } = probe.loop;
      const errors = [() => run('More.'), () => answer({ id }), () => answer({ id: 'x', ok: true })].map(thrownBy);
      answer({ id, ok: true });
      errors.push(thrownBy(() => answer({ id, ok: false })));
      await probe.reaches('done');
      errors.push(...[() => run(''), () => run(), () => run('Hi.', { modle: 'm' })].map(thrownBy));
      await probe.reaches('done');
      return { errors, text: probe.loop.text };
    });
    const errors = [
      'call cancel()',
      'answer.ok must be',
      '"x" is unknown',
      'already answered',
      'prompt must be',
      'prompt must be',
      'runOptions.modle is not a known field',
    ];
    expect(seen).toEqual({ errors: errors.map((part) => expect.stringContaining(part)), text: 'Paid.' });
  });

  it("throws another agent's checkpoint to the error boundary", async () => {
    const code = await inPage(async ({ paused, mount }) => {
      const { probe, machine } = await paused();
      return mount(machine, { checkpoint: { ...probe.loop.checkpoint, agent: 'other' } }).error.code;
    });
    expect(code).toBe('otherAgent');
  });

  it("throws the actor's own failure to the error boundary", async () => {
    const message = await inPage(async ({ rig, mount, reply, until }) => {
      const recordReply = () => {
        throw new Error('A provided action broke.');
      };
      const { machine } = await rig([reply.text('Hello.')]);
      const probe = mount(machine.provide({ actions: { recordReply } }), {}, ({ run }) => run('Hi.'));
      await until(() => probe.error);
      return probe.error.message;
    });
    expect(message).toBe('A provided action broke.');
  });
});
