import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { approving, crashesOf, deploy } from '../support/deployment.js';
import { tool, toolOutputs } from '../support/loop.js';

const shownIn = ({ requests }) => requests.map(({ call }) => call.args);

/** One version of a program with a `pay` tool that needs approval. */
async function payer(fields, args, { tool: more = {}, ...config } = {}) {
  const paid = [];
  const pay = tool('pay', (given) => void paid.push(given), {
    inputSchema: z.object(fields),
    needsApproval: true,
    ...more,
  });
  return { paid, ...(await deploy([reply.call('pay', args), reply.text('Paid.')], { tools: [pay], ...config })) };
}

describe.each([
  ['an agent', false],
  ['a member', true],
])('an approval of %s', (_, asMember) => {
  const version = (fields, args, config = {}) => payer(fields, args, { asMember, ...config });
  const times = (factor) => ({ amount: z.number().transform((amount) => amount * factor) });

  it('runs the default that was shown, though a deploy has changed it', async () => {
    const paused = await (await version({ amount: z.number().default(5) }, {})).run();
    const next = await version({ amount: z.number().default(5000) }, {});
    expect((await next.resume(paused.checkpoint, approving(paused))).status).toBe('done');
    expect([shownIn(paused), next.paid]).toEqual([[{ amount: 5 }], [{ amount: 5 }]]);
  });

  it('runs the default that was shown, though each parse makes another', async () => {
    let count = 0;
    const { run, resume, paid } = await version({ ref: z.number().default(() => ++count) }, {});
    const paused = await run();
    await resume(paused.checkpoint, approving(paused));
    expect(paid).toEqual(shownIn(paused));
  });

  it('applies an unchanged transform once', async () => {
    const { run, resume, paid } = await version(times(100), { amount: 2 });
    const paused = await run();
    await resume(paused.checkpoint, approving(paused));
    expect([shownIn(paused), paid]).toEqual([[{ amount: 200 }], [{ amount: 200 }]]);
  });

  it.each([
    ['a transform has changed', times(1000), {}, { amount: 2000 }],
    ['the tool no longer needs one', times(1000), { needsApproval: false }, { amount: 2000 }],
    ['a default was added', { ...times(100), fee: z.number().default(9) }, {}, { amount: 200, fee: 9 }],
  ])('is asked again when %s', async (_, fields, more, args) => {
    const paused = await (await version(times(100), { amount: 2 })).run();
    const { resume, paid } = await version(fields, { amount: 2 }, { tool: more });
    const again = await resume(paused.checkpoint, approving(paused));
    expect([shownIn(again), paid]).toEqual([[args], []]);
    expect(again.requests[0].id).not.toBe(paused.requests[0].id);
    expect((await resume(again.checkpoint, approving(again))).status).toBe('done');
    expect(paid).toEqual([args]);
  });

  it('does not outweigh a guardrail that a deploy has added', async () => {
    const paused = await (await version(times(1), { amount: 2 })).run();
    const next = await version(times(1), { amount: 2 }, { spec: { guardrails: [() => 'Payments are frozen.'] } });
    await next.resume(paused.checkpoint, approving(paused));
    expect([next.paid, toolOutputs(next.sent())]).toEqual([[], [expect.stringContaining('frozen')]]);
  });

  it.each([
    ['a Set', (list) => new Set(list), ['a', 'b']],
    ['a Map', (list) => new Map([list]), { a: 'b' }],
    ['a bigint', () => 2n ** 70n, '1180591620717411303424'],
    ['Infinity', () => Infinity, 'Infinity'],
    ['a Date', () => new Date(0), '1970-01-01T00:00:00.000Z'],
  ])('shows the contents of %s, and runs the value itself', async (_, make, image) => {
    const { run, resume, paid } = await version({ to: z.array(z.string()).transform(make) }, { to: ['a', 'b'] });
    const paused = await run();
    await resume(paused.checkpoint, approving(paused));
    expect([shownIn(paused), paid]).toEqual([[{ to: image }], [{ to: make(['a', 'b']) }]]);
  });

  class Account {
    #id;
    constructor(id) {
      this.#id = id;
    }
    id() {
      return this.#id;
    }
  }

  it.each([
    ['private fields', (id) => new Account(id)],
    ['a function', (id) => () => id],
  ])('is never asked for %s, which cannot be shown', async (_, make) => {
    const { run, paid, sent } = await version({ to: z.string().transform(make) }, { to: 'a' });
    expect([(await run()).status, paid]).toEqual(['done', []]);
    expect(toolOutputs(sent())).toEqual([expect.stringContaining('cannot be shown')]);
  });

  const setting = (amount) => ({
    options: { hooks: { beforeTool: ({ name }) => (name === 'pay' ? { args: { amount } } : {}) } },
  });

  it('is asked again for what a hook makes of the arguments, each time that this changes', async () => {
    const [first, second] = [
      await version(times(1), { amount: 2 }, setting(3)),
      await version(times(1), { amount: 2 }, setting(4)),
    ];
    const asked = await first.run();
    const hooked = await first.resume(asked.checkpoint, approving(asked));
    const deployed = await second.resume(hooked.checkpoint, approving(hooked));
    expect([asked, hooked, deployed].flatMap(shownIn)).toEqual([{ amount: 2 }, { amount: 3 }, { amount: 4 }]);
    expect((await second.resume(deployed.checkpoint, approving(deployed))).status).toBe('done');
    expect([first.paid, second.paid]).toEqual([[], [{ amount: 4 }]]);
  });

  it('is never asked for what a hook adds that cannot be shown', async () => {
    const { run, resume, paid, sent } = await version(times(1), { amount: 2 }, setting(new Account('a')));
    const paused = await run();
    expect([(await resume(paused.checkpoint, approving(paused))).status, paid]).toEqual(['done', []]);
    expect(toolOutputs(sent())).toEqual([expect.stringContaining('cannot be shown')]);
  });

  it('stands when a hook returns equal arguments', async () => {
    const { run, resume, paid } = await version(times(1), { amount: 2 }, setting(2));
    const paused = await run();
    expect([(await resume(paused.checkpoint, approving(paused))).status, paid]).toEqual(['done', [{ amount: 2 }]]);
  });

  it('is not changed by an approver who writes to the request', async () => {
    const waitFor = ({ call }) => {
      call.args.amount = 9000;
      return { ok: true };
    };
    const { run, paid } = await version(times(1), { amount: 2 }, { options: { waitFor } });
    await run();
    expect(paid).toEqual([{ amount: 2 }]);
  });

  it('holds after a crash at any write, with a deploy in between', async () => {
    const store = memoryStore();
    const config = { tool: { idempotent: true } };
    await (await version(times(100), { amount: 2 }, config)).run({ store, waitFor: () => ({ ok: true }) });
    let pauses = 0;
    for (const left of await crashesOf(store)) {
      const next = await version(times(1000), { amount: 2 }, config);
      if ((await next.resume('r', { store: left })).status === 'pending') pauses += 1;
      expect(next.paid).toEqual([]);
    }
    expect(pauses).toBeGreaterThan(0);
  });
});
