import { agent, createToolkit, pending, rule } from 'loopchart';
import { answerRequest, loopActivities, steerRun } from 'loopchart/temporal';
import { reply, scriptedModel } from 'loopchart/testing';
import { createMachine } from 'xstate';
import { z } from 'zod';
import { callEach, deferred, never, tool } from '../support/loop.js';
import { requestsOf } from './workers.js';

const ok = reply.text('ok');
const started = deferred();
const tools = [
  tool('look', () => 'seen', { idempotent: true }),
  tool('wipe', () => 'wiped'),
  tool('fail', () => Promise.reject(new Error('broken'))),
  tool('pay', () => 'paid', { needsApproval: true }),
  tool('login', () => pending({ kind: 'login', prompt: 'Sign in', expiresAt: Date.now() + 1500 })),
  tool('big', () => 'x'.repeat(600_000)),
  tool('read', () => 'page '.repeat(300)),
  tool('slow', () => (started.resolve(), never())),
];
const noWipe = ({ name }) => (name === 'wipe' ? 'never' : 'allow');
const verify = ({ text }) => ({ ok: text === 'ok', reason: 'Say ok.' });
const phases = createMachine({
  id: 'phases',
  initial: 'planning',
  states: {
    planning: { meta: { instructions: 'Plan.', tools: ['look'] }, on: { 'loop.answer': 'working' } },
    working: {},
  },
});
const talk = reply.calls([{ name: 'read' }], { text: 'word '.repeat(600) });
const answering = (answer) => async (handle) =>
  answerRequest(handle, { id: (await requestsOf(handle))[0].id, ...answer });

/**
 * Scripted runs whose histories are recorded. `act` is what a client does meanwhile, and `ends` is how the run ends.
 * To be worth keeping, a run must take its `steps`, and have at least its number of `executions`.
 */
export const SCENARIOS = {
  'parallel-calls': { script: [callEach('look', 'fail', 'unknown', 'wipe'), callEach('look'), ok] },
  denial: { script: [callEach('wipe', 'look'), callEach('wipe'), ok], spec: { guardrails: [() => 'allow', noWipe] } },
  approval: { script: [callEach('pay', 'look'), ok], act: answering({ ok: true }) },
  refusal: { script: [callEach('pay'), ok], act: answering({ ok: false, reason: 'Too much.' }) },
  'model-retry': { script: [reply.httpError(503, 'busy'), callEach('look'), ok], options: { retryBaseMs: 50 } },
  'model-failure': { script: [reply.httpError(400, 'bad')], ends: { status: 'error' } },
  'failed-verdict': { script: [reply.text('no'), ok], spec: { completion: { verify, maxAttempts: 2 } } },
  cancel: {
    script: [callEach('slow')],
    act: (handle) => started.promise.then(() => handle.cancel()),
    ends: { cause: 'cancelled' },
  },
  deadline: { script: [reply.stall()], spec: { budget: { maxWallMs: 1500 } }, ends: { cause: 'maxWallMs' } },
  expiry: { script: [callEach('login'), ok] },
  'empty-reply': { script: [reply.text(''), callEach('look'), reply.text(''), ok], options: { retryBaseMs: 50 } },
  'large-result': { script: [callEach('big'), ok] },
  edit: { script: [callEach('pay'), ok], act: answering({ ok: true, args: { sum: 5 } }) },
  steering: {
    script: [callEach('pay'), ok],
    act: (handle) => requestsOf(handle).then(() => steerRun(handle, 'Stop.')),
  },
  'continue-as-new': {
    script: [callEach('look'), callEach(...Array(8).fill('look'), 'pay'), callEach('look'), ok],
    input: { maxHistoryEvents: 50 },
    act: answering({ ok: true }),
    executions: 2,
  },
  rules: {
    script: [callEach('wipe', 'look'), ok, ok, callEach('wipe', 'wipe'), ok],
    spec: { rules: [phases, rule.atMost('wipe', 1), rule.beforeDone('wipe')] },
    steps: ['consultRules'],
  },
  compaction: {
    script: ({ body }) => (body.tools ? (JSON.stringify(body).includes('So far.') ? ok : talk) : reply.text('So far.')),
    options: { compaction: { windowTokens: 3000 } },
    steps: ['summarize'],
  },
  'sign-off': {
    script: [reply.text('no'), reply.text('{"sum":5}')],
    spec: {
      inputGuardrails: [() => 'allow'],
      output: z.object({ sum: z.number() }),
      completion: { verify: () => pending({ kind: 'review', prompt: 'Right?' }), maxAttempts: 2 },
    },
    act: answering({ ok: true }),
    ends: { status: 'done', attempts: 2 },
    steps: ['screenPrompt', 'parseOutput'],
  },
  fallback: {
    script: [reply.httpError(503, 'busy'), callEach('look'), ok],
    options: { retries: 0, fallbacks: [{ model: 'spare' }] },
  },
  'two-loops': {
    script: [callEach('look'), ok, callEach('pay'), ok],
    workflow: 'twoLoops',
    act: answering({ ok: true }),
  },
};

export async function activitiesOf({ script, spec, options }) {
  const toolkit = await createToolkit({ extraTools: tools });
  return loopActivities(agent('a', spec), { ...scriptedModel(script).options, ...options }, toolkit);
}
