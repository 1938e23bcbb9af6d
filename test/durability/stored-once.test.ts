import { memoryStore } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { approving, deploy } from '../support/deployment.js';
import { callEach, tool } from '../support/loop.js';

const RESULT = 'the-one-result';
const countIn = (text) => text.split(RESULT).length - 1;
const tools = [tool('read', () => RESULT), tool('pay', () => 'paid', { needsApproval: true })];
const script = [callEach('read', 'pay'), callEach('pay'), reply.text('end')];

it.each([
  ["an agent's", false],
  ["a member's", true],
])('stores %s tool result once, across two pauses', async (_, asMember) => {
  const store = memoryStore();
  const { run, resume } = await deploy(script, { tools, asMember, options: { store } });
  const first = await run();
  const second = await resume('r', approving(first));
  expect((await resume('r', approving(second))).status).toBe('done');
  const texts = [JSON.stringify(first.checkpoint), JSON.stringify(second.checkpoint), (await store.load('r')).join()];
  expect(texts.map(countIn)).toEqual([1, 1, 1]);
});

it.each([
  ['done', {}],
  ['incomplete', { budget: { maxTurns: 1 } }],
])('reports the metric of a run that ends %s once, however often it is resumed', async (status, spec) => {
  const onMetric = vi.fn();
  const options = { store: memoryStore(), onMetric };
  const { run, resume } = await deploy([callEach('read'), reply.text('end')], { tools, spec, options });
  await run();
  expect(onMetric).toHaveBeenLastCalledWith(expect.objectContaining({ event: 'run', status }));
  onMetric.mockClear();
  expect([(await resume('r')).status, onMetric.mock.calls]).toEqual([status, []]);
});
