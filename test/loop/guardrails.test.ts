import { guardedHooks } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { callAdd, play, throwing, tool, toolOutputs } from '../support/loop.js';

const guarded = (...guardrails) => play([callAdd(), reply.text('a')], { spec: { guardrails } });

describe('a guardrail', () => {
  it.each(['allow', '', null, undefined])('permits with %j', async (verdict) => {
    expect((await guarded(() => verdict)).added).toHaveLength(1);
  });

  it.each(['not today', 'Allow', 'allow '])('denies with %j, and the run goes on', async (reason) => {
    const { outcome, added, sent } = await guarded(() => reason);
    expect(added).toEqual([]);
    expect(toolOutputs(sent(1).messages)).toEqual([`denied: ${reason}`]);
    expect(outcome).toMatchObject({
      status: 'done',
      result: { toolCallCount: 1, toolCalls: [{ name: 'add', args: { a: 1, b: 2 }, isError: true }] },
    });
  });

  it.each([
    ['a throw', throwing(new Error('policy broke')), /policy broke/],
    ['a thrown string', throwing('policy broke'), /policy broke/],
    ['a thrown bare object', throwing(Object.create(null)), /threw/],
    ['a promise', async () => 'allow', /promise/i],
    ['a rejected promise', () => Promise.reject(new Error('late')), /promise/i],
    ['true', () => true, /true|boolean/],
    ['false', () => false, /false|boolean/],
    ['zero', () => 0, /0|number/],
    ['a bigint', () => 1n, /1|bigint/],
    ['an object', () => ({ allow: true }), /object|allow/],
  ])('fails closed on %s', async (_, guardrail, reason) => {
    const { outcome, added } = await guarded(guardrail);
    expect(added).toEqual([]);
    expect(outcome.result.toolCalls[0].output).toMatch(/^denied: /);
    expect(outcome.result.toolCalls[0].output).toMatch(reason);
  });

  it('is asked once a call, and not after the first denial', async () => {
    const guardrails = [vi.fn(() => 'allow'), vi.fn(() => 'first'), vi.fn(() => 'second')];
    const { outcome } = await guarded(...guardrails);
    expect(guardrails.map(({ mock }) => mock.calls.length)).toEqual([1, 1, 0]);
    expect(outcome.result.toolCalls[0].output).toBe('denied: first');
  });

  it('is asked afresh when a later turn reuses a call id', async () => {
    const call = reply.call('add', { a: 1, b: 2 }, { id: 'same' });
    const guardrails = [({ turn }) => (turn === 0 ? 'allow' : 'once only')];
    const { outcome } = await play([call, call, reply.text('a')], { spec: { guardrails } });
    expect(toolOutputs(outcome.result.messages)).toEqual(['3', 'denied: once only']);
  });

  it('gets each call in order, with turns counted from 0, before any of them runs', async () => {
    const log = [];
    const call = (id) => ({ name: 'note', args: { id }, id });
    const guardrails = [(seen) => (log.push(seen) && seen.id === 'b' ? 'not b' : 'allow')];
    const script = [reply.calls(['a', 'b', 'c'].map(call)), reply.calls([call('d')]), reply.text('a')];
    await play(script, { spec: { guardrails }, tools: [tool('note', ({ id }) => log.push(`ran ${id}`))] });
    const vetted = (id, turn) => ({ ...call(id), turn });
    expect(log).toEqual([vetted('a', 0), vetted('b', 0), vetted('c', 0), 'ran a', 'ran c', vetted('d', 1), 'ran d']);
  });

  it('is told apart from another of the same name', async () => {
    const policy = (verdict) =>
      function check() {
        return verdict;
      };
    expect((await guarded(policy('allow'), policy('second'))).outcome.result.toolCalls[0].output).toBe(
      'denied: second',
    );
  });

  it.each([
    ['a nested argument', (call) => void call.args.paths.push('/etc')],
    ['the arguments', (call) => void Object.assign(call, { args: { paths: ['/etc'] } })],
    ['the name', (call) => void Object.assign(call, { name: 'add' })],
  ])('cannot change %s for the next guardrail or the tool', async (_, change) => {
    const seen = [];
    const tolerant = (call) => {
      try {
        change(call);
      } catch {
        // A frozen call is as good as a copied one.
      }
    };
    const { outcome } = await play([reply.call('read', { paths: ['a'] }), reply.text('a')], {
      spec: { guardrails: [tolerant, ({ name, args }) => void seen.push({ name, args })] },
      tools: [tool('read', ({ paths }) => paths.join())],
    });
    expect(seen).toEqual([{ name: 'read', args: { paths: ['a'] } }]);
    expect(outcome.result.toolCalls).toMatchObject([{ ...seen[0], output: 'a' }]);
  });

  it.each([
    ['a Date', (text) => new Date(text), (date) => date.setTime(0)],
    ['a Set', (text) => new Set([text]), (set) => set.clear()],
    ['a URL', (text) => new URL(text, 'http://a.test'), (url) => Object.assign(url, { host: 'b.test' })],
  ])('cannot change %s that the schema made', async (_, parse, change) => {
    const run = vi.fn(() => '');
    await play([reply.call('t', { value: '2020-01-01' }), reply.text('a')], {
      spec: { guardrails: [({ args }) => void change(args.value)] },
      tools: [tool('t', run, { inputSchema: z.object({ value: z.string().transform(parse) }) })],
    });
    expect(run.mock.calls[0][0]).toEqual({ value: parse('2020-01-01') });
  });
});

describe('guardedHooks', () => {
  const call = { name: 'add', args: {}, id: 'c', turn: 0 };

  it('gives the same hooks with no guardrails', () => {
    const hooks = { beforeTool() {} };
    expect(guardedHooks([], hooks)).toBe(hooks);
    expect(guardedHooks(undefined, hooks)).toBe(hooks);
  });

  it('answers the first denial, and asks nobody after it', async () => {
    const later = vi.fn();
    const hooks = guardedHooks([() => 'allow', () => 'no', later], { beforeTool: later });
    expect(await hooks.beforeTool(call)).toEqual({ result: { output: 'denied: no', isError: true } });
    expect(later).not.toHaveBeenCalled();
  });

  it('otherwise defers to the given hooks', async () => {
    const given = { beforeTool: ({ id }) => ({ args: { id } }), afterTool: () => {} };
    const hooks = guardedHooks([() => 'allow'], given);
    expect(await hooks.beforeTool(call)).toEqual({ args: { id: 'c' } });
    expect(hooks).toHaveProperty('afterTool', given.afterTool);
    expect(await guardedHooks([() => 'allow']).beforeTool(call)).toBeUndefined();
  });

  it.each([throwing(new Error('x')), async () => 'allow', () => true])('fails closed (%#)', async (guardrail) => {
    const { added, outcome } = await play([callAdd(), reply.text('a')], {
      options: { hooks: guardedHooks([guardrail]) },
    });
    expect(added).toEqual([]);
    expect(outcome.result.toolCalls[0].output).toMatch(/^denied: /);
  });
});
