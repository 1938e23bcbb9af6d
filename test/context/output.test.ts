import { agent, allOf, memoryStore, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { createActor, fromPromise, toPromise } from 'xstate';
import { z } from 'zod';
import { advance, fastForward, settle, simulateClock } from '../support/clock.js';
import { deploy } from '../support/deployment.js';
import { callAdd, deferred, fails, never, passes, play, setUp, throwing } from '../support/loop.js';

const output = z.object({ total: z.number(), due: z.string().transform((day) => new Date(day)) });
const FITS = '{"total":3,"due":"2031-01-02"}';
const VALUE = { total: 3, due: new Date('2031-01-02') };
const yes = ({ requests }) => ({ answers: requests.map(({ id }) => ({ id, ok: true })) });

describe('spec.output', () => {
  it.each(['openai', 'responses', 'anthropic'])(
    'is shown in words, beside the tools, in the style %s',
    async (style) => {
      const { options, requests } = scriptedModel([reply.text(FITS)]);
      expect((await agent('a', { soul: 'Be brief.', output }).run('go', { ...options, style })).output).toEqual(VALUE);
      const { tools, response_format, text, output_config, ...rest } = requests[0].body;
      expect([tools.length > 0, response_format, text, output_config]).toEqual([true, undefined, undefined, undefined]);
      expect(JSON.stringify(rest)).toMatch(/Be brief.*JSON Schema.*total/);
    },
  );

  it.each([`\`\`\`json\n${FITS}\n\`\`\``, `Here it is:\n\`\`\`\n${FITS}\n\`\`\`\nAnything else?`])(
    'reads %j',
    async (text) => {
      const { outcome } = await play([callAdd(), reply.text(text)], { spec: { output } });
      expect([outcome.output, outcome.result.output]).toEqual([VALUE, VALUE]);
    },
  );

  it('sends back what does not fit, three times, and never asks the verifier about it', async () => {
    const script = ['three', '{"total":"3"}', '{"total":12345678901234567890,"due":"2031"}'].map((text) =>
      reply.text(text),
    );
    const { outcome, sent } = await play(script, { spec: { output } });
    expect(outcome).toMatchObject({ cause: 'completion', attempts: 3, stoppedBy: expect.stringMatching(/exactly/) });
    expect(['output' in outcome, sent(1).messages.at(-1).content]).toEqual([false, expect.stringMatching(/not JSON/)]);
  });

  it('gives the verifier the value, and holds under a provided one', async () => {
    const seen = [];
    const completion = { verify: (result) => (seen.push(result.output), passes()), maxAttempts: 2 };
    await play([reply.text('{}'), reply.text(FITS)], { spec: { output, completion } });
    expect(seen).toEqual([VALUE]);

    const { machine } = await setUp([reply.text('{}')], { spec: { output, completion: { maxAttempts: 1 } } });
    const provided = machine().provide({ actors: { verify: fromPromise(async () => passes()) } });
    expect((await toPromise(createActor(provided, { input: { prompt: 'go' } }).start())).cause).toBe('completion');
  });

  it('is that of the verified reply, though the check of a reply that a message overtook ends later', async () => {
    const slow = deferred();
    const checked = output.refine(async ({ total }) => total === 3 || slow.promise);
    const verify = async () => (slow.resolve(true), await settle(), passes());
    const spec = { output: checked, completion: { verify, maxAttempts: 1 } };
    const { loop, model } = await setUp([reply.text('{"total":1,"due":"2020-01-01"}'), reply.text(FITS)], { spec });
    for await (const event of loop.stream('go')) {
      if (event.state === 'running.parsingOutput' && model.requests.length === 1)
        await settle().then(() => loop.steer('No.'));
      if (event.type === 'outcome') expect(event.outcome.output).toEqual(VALUE);
    }
  });

  it('is made again for a finished run, which keeps its own under a changed schema', async () => {
    const options = { store: memoryStore() };
    const { outcome } = await play([reply.text(FITS)], { spec: { output }, options });
    const again = async (spec) => (await setUp([], { spec, options })).loop.resume(outcome.runId);
    expect(await again({ output })).toEqual(outcome);
    expect((await again({ output: z.string() })).output).toEqual(JSON.parse(JSON.stringify(VALUE)));
  });

  it('stays the same for a finished run, under a schema that gives another value or throws', async () => {
    const ids = vi
      .fn()
      .mockReturnValueOnce(1)
      .mockReturnValueOnce(2)
      .mockImplementation(throwing(new Error('Down.')));
    const spec = { output: output.transform((value) => ({ ...value, id: ids() })) };
    const { loop, outcome } = await play([reply.text(FITS)], { spec, options: { store: memoryStore() } });
    expect((await loop.resume(outcome.runId)).output).toEqual({ ...VALUE, id: 1 });
    expect(await loop.resume(outcome.runId)).toMatchObject({ status: 'done', output: { total: 3, id: 1 } });
  });

  it.each([
    [{ output: z.object({ at: z.date() }) }, /spec.output cannot be written as a JSON Schema/],
    [{ completion: { maxAttempts: 2 } }, /spec.completion.verify must be a function/],
  ])('refuses a spec that cannot gate: %#', async (spec, message) => {
    await expect(play([], { spec })).rejects.toThrow(message);
  });
});

describe('holdText', () => {
  async function stream(verify) {
    const spec = { completion: { verify, maxAttempts: 2 } };
    const { loop } = await setUp([reply.text('wrong'), reply.text('right')], { spec, options: { holdText: true } });
    const events = [];
    for await (const event of loop.stream('go')) events.push(event);
    return events.filter(({ type }) => ['text', 'verdict', 'outcome'].includes(type));
  }

  it('emits a text after its verdict has passed', async () => {
    expect(await stream(({ text }) => ({ ok: text === 'right' }))).toMatchObject([
      { type: 'verdict', ok: false },
      { type: 'verdict', ok: true },
      { type: 'text', text: 'right' },
      { outcome: { text: 'right' } },
    ]);
  });

  it("keeps rejected text out of the outcome's text too", async () => {
    expect(await stream(fails)).toMatchObject([{ ok: false }, { ok: false }, { outcome: { text: '' } }]);
  });
});

describe.each([
  ['with no store', () => ({})],
  ['with a store', () => ({ store: memoryStore() })],
])('a sign-off %s', (_, options) => {
  const signOff = (prompt, more) => () => pending({ kind: 'review', prompt, ...more });
  const gate = (verify, maxAttempts = 2, more = {}) => ({
    spec: { completion: { verify, maxAttempts }, ...more },
    options: options(),
  });

  it('pauses with the reply, and is done once granted', async () => {
    const { loop, outcome } = await play([reply.text(FITS)], gate(signOff('Ship?'), 1, { output }));
    expect(outcome.requests).toMatchObject([{ prompt: 'Ship?', call: { args: { text: FITS } } }]);
    expect((await loop.resume(outcome.checkpoint)).requests).toEqual(outcome.requests);
    expect(await loop.resume(outcome.checkpoint, yes(outcome))).toMatchObject({ status: 'done', output: VALUE });
  });

  it('fails the verdict when refused, and asks again about the next reply', async () => {
    const { loop, outcome, sent } = await play([reply.text('a'), reply.text('b')], gate(signOff('Ship?')));
    const no = ({ requests: [{ id }] }) => ({ answers: [{ id, ok: false, reason: 'too curt' }] });
    const second = await loop.resume(outcome.checkpoint, no(outcome));
    expect(sent(1).messages.at(-1).content).toMatch(/refused: too curt/);
    expect(second.requests[0].id).not.toBe(outcome.requests[0].id);
    expect(await loop.resume(second.checkpoint, no(second))).toMatchObject({ cause: 'completion', attempts: 2 });
  });

  it('fails the verdict when it expires', async () => {
    simulateClock(0);
    const config = gate(signOff('Ship?', { expiresAt: 500 }), 1);
    const { loop } = await setUp([reply.text('a')], { ...config, options: { ...config.options, waitFor: never } });
    expect((await fastForward(loop.run('go'))).stoppedBy).toMatch(/sign-off expired/);
  });

  it('lasts until it expires, beyond the reach of one timer', async () => {
    const DAY = 86_400_000;
    simulateClock(0);
    const config = gate(vi.fn(signOff('Ship?', { expiresAt: 60 * DAY })), 1);
    config.options.waitFor = vi.fn(never);
    const ended = vi.fn();
    void (await setUp([reply.text('a')], config)).loop.run('go').then(ended);
    await advance(59 * DAY);
    expect(ended).not.toHaveBeenCalled();
    await advance(DAY);
    expect(ended.mock.calls).toMatchObject([[{ stoppedBy: expect.stringMatching(/sign-off expired/) }]]);
    for (const asked of [config.spec.completion.verify, config.options.waitFor]) expect(asked).toHaveBeenCalledOnce();
  });

  it('takes an answer that comes just as one timer has run out', async () => {
    simulateClock(0);
    const { loop, machine } = await setUp([reply.text('a')], gate(signOff('Ship?', { expiresAt: 2 ** 32 })));
    const { checkpoint, requests } = await loop.run('go');
    const actor = createActor(machine(), { input: { checkpoint } }).start();
    await settle();
    vi.advanceTimersByTime(2 ** 31);
    actor.send({ type: 'answer', answer: { id: requests[0].id, ok: true } });
    await settle();
    expect(actor.getSnapshot().output).toMatchObject({ status: 'done', turns: 1 });
  });

  it.each([
    [true, 'hook', /no arguments to change/],
    [false, 'completion', /refused/],
  ])('ends the run when waitFor answers %s with args', async (ok, cause, words) => {
    const config = gate(signOff('Ship?'), 1);
    config.options.waitFor = () => ({ ok, args: { text: 'b' } });
    const { outcome } = await play([reply.text('a')], config);
    expect(outcome).toMatchObject({ cause, stoppedBy: expect.stringMatching(words) });
  });

  it("of a member's stays open after an answer with args", async () => {
    const config = gate(signOff('Ship?', { expiresAt: '2999-01-01' }));
    const { run, resume } = await deploy([reply.text('a')], { ...config, asMember: true });
    const { checkpoint, requests } = await run();
    const again = await resume(checkpoint, { answers: [{ id: requests[0].id, ok: true, args: { text: 'b' } }] });
    expect(again.requests).toEqual([{ ...requests[0], problem: 'A sign-off has no arguments to change.' }]);
    expect((await resume(again.checkpoint, yes(again))).status).toBe('done');
  });

  it.each([
    [true, { status: 'done' }],
    [false, { status: 'incomplete', stoppedBy: expect.stringMatching(/sign-off was refused/) }],
  ])('outlasts its verifier, and is answered %s', async (ok, ending) => {
    const config = gate(signOff('Ship?'));
    const paused = await (await deploy([reply.text('a')], config)).run();
    const { resume } = await deploy([], { options: config.options });
    const again = await resume(paused.checkpoint);
    expect(again.requests).toEqual(paused.requests);
    expect(await resume(again.checkpoint, { answers: [{ id: again.requests[0].id, ok }] })).toMatchObject(ending);
  });

  it('in allOf comes after the checks, and each is asked', async () => {
    const asked = [];
    const config = gate(allOf(signOff('Legal?'), ({ text }) => ({ ok: text === 'b' }), signOff('Finance?')));
    const waitFor = ({ prompt, call }) => (asked.push(`${prompt} ${call.args.text}`), { ok: true });
    const { outcome } = await play([reply.text('a'), reply.text('b')], {
      ...config,
      options: { ...config.options, waitFor },
    });
    expect([outcome.status, asked]).toEqual(['done', ['Legal? b', 'Finance? b']]);
  });
});
