import { agent, memoryStore, pending } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { deferred, tool, toolOutputs } from '../support/loop.js';
import { said, saved, setUp, until } from './support.js';

describe('a message', () => {
  it('starts a run over the whole conversation, in whichever process sends it', async () => {
    const { open, model } = await setUp();
    const first = await open().send('look');
    const second = await open().send('Thanks.');
    expect([first.status, second.status, second.text]).toEqual(['done', 'done', 're: Thanks.']);
    expect(second.runId).not.toBe(first.runId);
    expect([second.turns, second.result.toolCalls]).toEqual([1, []]);
    const roles = model.requests.at(-1).body.messages.map(({ role }) => role);
    expect(roles).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'user']);
  });

  it('is delivered once for one id, and gives the same outcome at once, elsewhere and later', async () => {
    const { open, model } = await setUp();
    const [a, b] = [open(), open()];
    const [first, ...others] = await Promise.all([a, a, b].map((thread) => thread.send('look', { id: 'm1' })));
    await a.send('More.');
    others.push(await open().send('look', { id: 'm1', whenBusy: 'reject' }));
    expect(others).toEqual([first, first, first]);
    expect(model.requests).toHaveLength(3);
  });

  it('waits for the run under way, and then runs with the context of its own sender', async () => {
    const { open, ran, finishSlow } = await setUp();
    const [a, b] = [open({ context: 'a' }), open({ context: 'b' })];
    const sent = [a.send('slow')];
    await until(() => ran).toHaveLength(1);
    sent.push(b.send('look 1'), b.send('look 2', { context: 'own' }));
    await until(async () => (await a.state()).queued.map(({ prompt }) => prompt)).toEqual(['look 1', 'look 2']);
    finishSlow();
    expect(new Set((await Promise.all(sent)).map(({ runId }) => runId)).size).toBe(3);
    expect(ran.map(({ cents, context }) => [cents, context])).toEqual([
      [0, 'a'],
      [1, 'b'],
      [2, 'own'],
    ]);
  });

  it('keeps its place among messages that were not awaited, however long its input guardrail takes', async () => {
    const slowOnFirst = (prompt) => new Promise((resolve) => setTimeout(resolve, prompt === '1' ? 30 : 0, 'allow'));
    const thread = (await setUp({ spec: { inputGuardrails: [slowOnFirst] } })).open();
    await Promise.all(['1', '2', '3'].map((text) => thread.send(text)));
    expect(await said(thread)).toEqual(['1', '2', '3']);
  });

  it("is refused and not saved with 'reject', only while the thread is busy", async () => {
    const { open, ran, finishSlow } = await setUp();
    const sent = open().send('slow', { whenBusy: 'reject' });
    await until(() => ran).toHaveLength(1);
    await expect(open().send('Hello?', { whenBusy: 'reject' })).rejects.toMatchObject({ code: 'busy' });
    finishSlow();
    await sent;
    await open().send('Now.', { whenBusy: 'reject' });
    expect(await said(open())).toEqual(['slow', 'Now.']);
  });

  it('is told from what the loop wrote', async () => {
    let verdicts = 0;
    const verify = () => (verdicts++ > 0 ? { ok: true } : { ok: false, reason: 'too short' });
    const thread = (await setUp({ spec: { completion: { verify, maxAttempts: 2 } } })).open();
    expect(await thread.messages()).toEqual([]);
    await thread.send('look', { id: 'm1' });
    const messages = await thread.messages();
    expect(messages.map(({ by }) => by)).toEqual(['person', 'model', 'tool', 'model', 'loop', 'model']);
    expect(messages[0]).toEqual({ by: 'person', id: 'm1', role: 'user', content: 'look' });
  });

  it('gives the typed output in every process', async () => {
    const output = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
    const { open } = await setUp({ script: [reply.text('{"n":1}')], spec: { output } });
    expect((await open().send('Count.', { id: 'm1' })).output).toEqual({ n: 1 });
    expect((await open().send('Count.', { id: 'm1' })).output).toEqual({ n: 1 });
  });

  it('gives what a schema made of the output, such as a Date, in every process', async () => {
    const output = z.object({ due: z.string().transform((text) => new Date(text)) });
    const { open } = await setUp({ script: [reply.text('{"due":"2030-01-02"}')], spec: { output } });
    for (const thread of [open(), open()]) {
      expect((await thread.send('When?', { id: 'm1' })).output).toEqual({ due: new Date('2030-01-02') });
    }
  });

  it('goes on after a run that failed', async () => {
    const { open } = await setUp({ script: [reply.httpError(400, 'no'), reply.text('Yes.')] });
    expect(await open().send('One.')).toMatchObject({ status: 'error', cause: 'model' });
    expect(await open().send('Two.')).toMatchObject({ status: 'done', text: 'Yes.' });
  });
});

describe('steering', () => {
  it('joins the run of another process, lets its call finish, and overtakes no message', async () => {
    const { open, ran, model, finishSlow } = await setUp();
    const [a, b] = [open(), open()];
    const sent = [a.send('slow')];
    await until(() => ran).toHaveLength(1);
    sent.push(b.send('And order 2.'), b.send('Stop.', { whenBusy: 'steer' }));
    await until(async () => (await saved(b)).filter(({ event }) => event.type === 'message')).toHaveLength(3);
    finishSlow();
    const [first, ...others] = await Promise.all(sent);
    expect(others).toEqual([first, first]);
    const last = model.requests.at(-1).body.messages.slice(-3);
    expect(last.map(({ content }) => content)).toEqual(['slow ok', 'And order 2.', 'Stop.']);
  });

  it('stops a call that has not started, even before the worker has looked', async () => {
    const steered = deferred();
    const script = async (_, index) => {
      if (index > 0) return reply.text('Stopped.');
      steered.resolve(b.send('Stop, wrong order.', { whenBusy: 'steer' }));
      await until(async () => (await b.state()).queued).toHaveLength(1);
      return reply.call('look', { cents: 1 });
    };
    const { open, ran } = await setUp({ script });
    const b = open();
    const outcome = await open({ pollMs: 60_000, leaseMs: 600_000 }).send('Go.');
    expect([outcome.text, (await steered.promise).runId, ran]).toEqual(['Stopped.', outcome.runId, []]);
  });

  it('starts a run when none is under way', async () => {
    expect((await (await setUp()).open().send('Hi.', { whenBusy: 'steer' })).text).toBe('re: Hi.');
  });
});

describe('a request', () => {
  it('is answered from another process, once', async () => {
    const { open, ran } = await setUp();
    const paused = await open().send('pay 5', { id: 'm1' });
    expect(paused).not.toHaveProperty('checkpoint');
    expect(await open().state()).toMatchObject({ status: 'pending', requests: paused.requests });
    expect(await open().send('pay 5', { id: 'm1' })).toEqual(paused);

    const answers = [{ id: paused.requests[0].id, ok: true }];
    const both = await Promise.allSettled(
      [open({ context: 'b' }), open({ context: 'b' })].map((t) => t.answer(answers)),
    );
    const endings = both.map(({ value, reason }) => value?.status ?? reason.code);
    expect(new Set(endings)).toEqual(new Set(['done', 'unknownRequest']));
    expect(ran).toEqual([{ name: 'pay', cents: 5, context: 'b' }]);
  });

  it('stays open when another of the reply is answered', async () => {
    const calls = reply.calls([1, 2].map((cents) => ({ name: 'pay', args: { cents } })));
    const { open, ran } = await setUp({ script: [calls, reply.text('Paid.')] });
    const [one, two] = (await open().send('Pay.')).requests;
    expect((await open().answer([{ id: two.id, ok: true }])).requests).toEqual([one]);
    expect((await open().answer([{ id: one.id, ok: false }])).status).toBe('done');
    expect(ran.map(({ cents }) => cents)).toEqual([2]);
  });

  it('takes edited arguments, and stays open after an edit that fails validation', async () => {
    const { open, ran } = await setUp();
    const { requests } = await open().send('pay 5');
    const edit = (cents) => open().answer([{ id: requests[0].id, ok: true, args: { cents } }]);
    await expect(edit('three')).rejects.toThrow(/cents/);
    expect((await open().state()).requests).toEqual(requests);
    await edit(3);
    expect(ran.map(({ cents }) => cents)).toEqual([3]);
  });

  it.each(['queue', 'steer', 'reject'])('is refused by a new message, with %s', async (whenBusy) => {
    const { open, ran } = await setUp();
    const { requests } = await open().send('pay 5');
    const outcome = await open().send('Never mind.', { whenBusy });
    expect([outcome.text, ran]).toEqual(['re: Never mind.', []]);
    expect(toolOutputs(outcome.result.messages)).toHaveLength(1);
    await expect(open().answer([{ id: requests[0].id, ok: true }])).rejects.toMatchObject({ code: 'unknownRequest' });
  });

  it('is answered from another process while the worker waits inline', async () => {
    const { open, ran } = await setUp();
    const sent = open({ waitFor: () => new Promise(() => {}), context: 'a' }).send('pay 5');
    await until(async () => (await open().state()).requests).toHaveLength(1);
    const { requests } = await open().state();
    expect(await open().answer([{ id: requests[0].id, ok: true }])).toEqual(await sent);
    expect(ran).toEqual([{ name: 'pay', cents: 5, context: 'a' }]);
  });

  it('for a sign-off is answered, cancelled, or refused by a message', async () => {
    const verify = () => pending({ kind: 'signOff', prompt: 'Send it?' });
    const { open } = await setUp({ spec: { completion: { verify, maxAttempts: 2 } } });
    const first = await open().send('One.');
    const second = await open().send('Two.');
    expect([second.text, (await open().state()).requests]).toEqual(['re: Two.', second.requests]);
    expect(second.requests[0].id).not.toBe(first.requests[0].id);
    expect((await open().answer([{ id: second.requests[0].id, ok: true }])).status).toBe('done');
    await open().send('Three.');
    expect((await open().cancel()).cause).toBe('cancelled');
    expect((await saved(open())).filter(({ event }) => event.type === 'loop.pending')).toHaveLength(3);
  });

  it('for a sign-off is refused by an answer that also has args', async () => {
    const verify = () => pending({ kind: 'signOff', prompt: 'Send it?' });
    const { open, store } = await setUp({ spec: { completion: { verify, maxAttempts: 1 } } });
    const { requests } = await open().send('One.');
    // An answer that the run never takes would be offered again without end.
    const append = (entry) => (entry.seq < 50 ? store.append(entry) : Promise.reject(new Error('full')));
    const thread = open({ store: { append, load: store.load } });
    expect((await thread.answer([{ id: requests[0].id, ok: false, args: {} }])).cause).toBe('completion');
  });

  it('that has expired is closed by resume', async () => {
    const ask = tool('ask', () => pending({ kind: 'login', prompt: 'Sign in.', expiresAt: Date.now() + 60_000 }));
    const { open } = await setUp({ script: [reply.call('ask', {}), reply.text('Too late.')], tools: [ask] });
    const paused = await open().send('Go.');
    expect(await open().resume()).toEqual(paused);
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
    onTestFinished(() => vi.restoreAllMocks());
    expect((await open().resume()).text).toBe('Too late.');
  });

  it("is a team member's", async () => {
    const payer = agent('payer', { model: 'scripted' });
    const task = reply.call('task', { agent: 'payer', prompt: 'pay' });
    const script = [task, reply.call('pay', { cents: 1 }), reply.text('Paid.'), reply.text('Done.')];
    const { open, ran } = await setUp({ script, spec: { team: [payer] } });
    const { requests } = await open().send('Go.');
    expect((await open().state()).requests).toEqual(requests);
    expect((await open().answer([{ id: requests[0].id, ok: true }])).text).toBe('Done.');
    expect(ran).toHaveLength(1);
  });
});

describe('a cancel', () => {
  it("ends another process's run, and leaves the queue", async () => {
    const { open, ran } = await setUp();
    const b = open();
    const sent = open().send('slow');
    await until(() => ran).toHaveLength(1);
    const queued = b.send('Next.');
    expect(await b.cancel()).toMatchObject({ status: 'incomplete', cause: 'cancelled' });
    expect([(await sent).cause, (await queued).text]).toEqual(['cancelled', 're: Next.']);
  });

  it('reaches a message that was sent just before it', async () => {
    const thread = (await setUp()).open();
    const [sent] = await Promise.all([thread.send('slow'), thread.cancel()]);
    expect([sent.cause, await said(thread)]).toEqual(['cancelled', ['slow']]);
  });

  it('closes the requests of a paused run', async () => {
    const { open, ran } = await setUp();
    await open().send('pay 5');
    expect((await open().cancel()).cause).toBe('cancelled');
    expect([await open().state(), ran]).toMatchObject([{ status: 'idle', requests: [] }, []]);
  });

  it('does nothing to an idle thread, now or later', async () => {
    const { open, store } = await setUp();
    expect([await open().cancel(), await open().resume(), await store.list()]).toEqual([undefined, undefined, []]);
    expect((await open().send('Hi.')).status).toBe('done');
  });
});

describe('bad input', () => {
  it('is refused by name, and nothing is saved', async () => {
    const { open, store, support, options } = await setUp();
    const thread = open({ maxMessageChars: 100 });
    for (const [act, message] of [
      [() => support.thread('', options), "The thread's id must be"],
      [() => support.thread('t', { model: 'm' }), 'needs options.store'],
      [() => open({ leaseMs: 0 }), 'options.leaseMs must be'],
      [() => open({ leasems: 5 }), 'options.leasems is not a known field'],
      [() => open({ model: undefined }).send('Hi.'), 'No model is set'],
      [() => thread.send(' '), 'prompt must be'],
      [() => thread.send('x'.repeat(101)), /103 characters.*maxMessageChars \(100\)/],
      [() => thread.send('Hi.', { whenBusy: 'drop' }), 'whenBusy must be'],
      [() => thread.answer([]), 'answers is an empty list'],
      [() => thread.answer([{ id: 'r', ok: 'yes' }]), 'answers[0].ok'],
      [() => thread.answer([{ id: 'r', ok: true }]), '"r" is unknown or already answered'],
      [() => thread.watch({ after: -1 }), 'after must be'],
    ]) {
      await expect((async () => act())()).rejects.toThrow(message);
    }
    expect(await store.list()).toEqual([]);
  });

  it('that an input guardrail denies is neither saved nor sent, and disturbs no request', async () => {
    const asked = [];
    const noCards = (prompt, run) => (asked.push([prompt, run.threadId]) && /4242/.test(prompt) ? 'no cards' : 'allow');
    const { open, store, model } = await setUp({ spec: { inputGuardrails: [noCards] } });
    const { requests } = await open().send('pay 5');
    const outcome = await open().send('Card 4242 4242.');
    expect(outcome).toMatchObject({ status: 'incomplete', cause: 'inputDenied' });
    expect(outcome.stoppedBy).toContain('no cards');
    expect(asked).toEqual([
      ['pay 5', 'ticket'],
      ['Card 4242 4242.', 'ticket'],
    ]);
    expect((await store.load('ticket')).join()).not.toContain('Card');
    expect([(await open().state()).requests, model.requests.length]).toEqual([requests, 1]);
  });

  it('leaves the key out of the store', async () => {
    const { open, store, model } = await setUp();
    await open().send(`My key is ${model.options.apiKey}.`);
    expect((await store.load('ticket')).join()).not.toContain(model.options.apiKey);
  });

  it("such as another agent's thread changes nothing", async () => {
    const { open, store, options } = await setUp();
    await open().send('Hi.');
    const before = await store.load('ticket');
    const other = agent('sales').thread('ticket', options);
    const acts = [other.send('Hi.'), other.cancel(), other.resume(), other.messages(), other.watch().next()];
    for (const { reason } of await Promise.allSettled(acts)) {
      expect(reason).toMatchObject({ code: 'otherAgent', message: expect.stringContaining('"support"') });
    }
    expect(await store.load('ticket')).toEqual(before);
  });

  it('such as a run taken for a thread, or a thread for a run, changes nothing', async () => {
    const store = memoryStore();
    const { open, support, options } = await setUp({ store });
    const { pollMs: _, ...forRuns } = options;
    await support.run('Hi.', { ...forRuns, runId: 'a-run' });
    await open().send('Hi.');
    const before = await store.list();
    await expect(open({}, 'a-run').send('Hi.')).rejects.toThrow('holds a run "a-run", which is no thread');
    await expect(support.resume('ticket', forRuns)).rejects.toThrow('"ticket" is a thread');
    await expect(support.run('Hi.', { ...forRuns, runId: 'ticket' })).rejects.toMatchObject({ code: 'runExists' });
    expect(await store.list()).toEqual(before);
  });
});
