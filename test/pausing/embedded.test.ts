import { pending, toCheckpoint } from 'loopchart';
import { historyFault, reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { createActor, createMachine, fromPromise, sendTo, toPromise, waitFor } from 'xstate';
import { release } from '../durability/release.js';
import { callEach, deferred, setUp, tool, toolOutputs } from '../support/loop.js';

const ok = reply.text('ok');
const asking = (name) => tool(name, () => `${name} ran`, { needsApproval: true });
const answer = ({ id }, isOk = true) => ({ type: 'answer', answer: { id, ok: isOk } });

async function paused(script, tools = [asking('a'), asking('b')]) {
  const { machine } = await setUp([callEach(...tools.map(({ name }) => name)), ...script], { tools });
  const actor = createActor(machine(), { input: { prompt: 'go' } });
  const announced = new Promise((resolve) => actor.on('loop.pending', resolve));
  actor.start();
  return { actor, machine, ...(await announced) };
}

it('takes answers back to back', async () => {
  const { actor, requests } = await paused([ok]);
  expect(actor.getSnapshot()).toMatchObject({ value: 'pending', status: 'active' });
  for (const request of requests) actor.send(answer(request));
  expect(toolOutputs((await toPromise(actor)).result.messages)).toEqual(['a ran', 'b ran']);
});

it('takes an answer while another call runs', async () => {
  const [started, finished] = [deferred(), deferred()];
  const slow = tool('slow', () => (started.resolve(), finished.promise), { needsApproval: true });
  const { actor, requests } = await paused([ok], [slow, asking('b')]);
  actor.send(answer(requests[0]));
  await started.promise;
  actor.send(answer(requests[1]));
  finished.resolve('slow ran');
  expect(toolOutputs((await toPromise(actor)).result.messages)).toEqual(['slow ran', 'b ran']);
});

it('cannot take an unknown or malformed answer, and can be cancelled', async () => {
  const { actor, requests } = await paused([]);
  const before = actor.getSnapshot();
  for (const event of [answer({ id: 'nope' }), answer(requests[0], 'yes'), { type: 'answer' }]) {
    expect(before.can(event)).toBe(false);
    actor.send(event);
  }
  expect(actor.getSnapshot()).toBe(before);
  actor.send({ type: 'cancel' });
  const { cause, result } = await toPromise(actor);
  expect([cause, historyFault(result.messages)]).toEqual(['cancelled', undefined]);
});

it('rests in pending again as soon as it is started from the checkpoint', async () => {
  const { machine, checkpoint, requests } = await paused([ok]);
  const actor = createActor(machine(), { input: { checkpoint } }).start();
  expect(actor.getSnapshot().value).toBe('pending');
  for (const request of requests) actor.send(answer(request));
  expect((await toPromise(actor)).status).toBe('done');
});

it('tells its parent, which can answer', async () => {
  const { machine } = await setUp([callEach('a'), ok], { tools: [asking('a')] });
  const parent = createMachine({
    initial: 'working',
    states: {
      working: {
        invoke: { id: 'agent', src: machine(), input: { prompt: 'go' }, onDone: 'finished' },
        on: { 'loop.pending': { actions: sendTo('agent', ({ event }) => answer(event.requests[0])) } },
      },
      finished: { type: 'final' },
    },
  });
  expect((await waitFor(createActor(parent).start(), ({ status }) => status === 'done')).value).toBe('finished');
});

it('suspends for a provided runTool', async () => {
  const { machine } = await setUp([callEach('t')], { tools: [tool('t', () => '')] });
  const runTool = fromPromise(async () => pending({ kind: 'remote', prompt: 'Wait' }));
  const actor = createActor(machine().provide({ actors: { runTool } }), { input: { prompt: 'go' } }).start();
  expect(toCheckpoint(await waitFor(actor, ({ value }) => value === 'pending')).calls).toMatchObject({
    0: { request: { kind: 'remote' } },
  });
});

it('goes on to done from a checkpoint of any step, with a context that is plain JSON', async () => {
  const approve = { waitFor: () => ({ ok: true }) };
  const snapshots = [];
  const inspect = ({ type, snapshot }) => type === '@xstate.microstep' && snapshots.push(snapshot);
  await (await release(() => {}, { ...approve, inspect })).loop().run('Release.');
  expect(new Set(snapshots.map(({ value }) => JSON.stringify(value))).size).toBe(8);

  for (const snapshot of snapshots) {
    expect(JSON.parse(JSON.stringify(snapshot.context))).toEqual(snapshot.context);
    const { loop, model } = await release(() => {}, approve);
    expect(await loop().resume(toCheckpoint(snapshot))).toMatchObject({ status: 'done', attempts: 2, turns: 4 });
    model.assertDone();
  }
});
