import { sleep } from '../clock.js';
import { call, DONE, fail, say, wants } from '../script.js';

const slowGate = { completion: { verify: () => sleep(50).then(() => ({ ok: true })), maxAttempts: 2 } };
const budget = (bounds) => ({ budget: bounds });
const two = call(['pay', { ms: 4 }], ['pay', { ms: 50 }]);

/** It passes through every state that is not final. */
const tour = {
  spec: { completion: { verify: wants('All done.'), maxAttempts: 2 } },
  script: [[fail(500), call('build')], say('Waiting.'), say('First.'), call('deploy'), DONE],
};
// A cancel on entering any other state would race with what that state starts, so those are cancelled by time.
const WAITING_STATES = ['running.backingOff', 'running.awaitingJobs', 'retry', 'pending'];

export const ENDINGS = {
  'a tour of every state': tour,
  'maxTurns is spent': { spec: budget({ maxTurns: 2 }), script: [call('pay')] },
  'maxTokens is spent': { spec: budget({ maxTokens: 15 }), script: [call('pay')] },
  'maxTokens is zero': { spec: budget({ maxTokens: 0 }), script: [DONE] },
  'maxToolCalls is passed within a reply': {
    spec: budget({ maxToolCalls: 2 }),
    script: [call(['pay', { ms: 5 }], 'look', 'pay'), DONE],
  },
  'maxToolCalls is met exactly': { spec: budget({ maxToolCalls: 1 }), script: [call('pay'), DONE] },
  'maxWallMs passes in a call': { spec: budget({ maxWallMs: 35 }), script: [two, DONE] },
  'maxWallMs passes in the verifier': { spec: { ...slowGate, ...budget({ maxWallMs: 35 }) }, script: [DONE] },
  'maxWallMs passes while a job runs': { spec: budget({ maxWallMs: 45 }), script: [call('build'), DONE] },
  'timeoutMs passes in a model call': { options: { timeoutMs: 35 }, script: [call('pay'), say('Late.', { ms: 90 })] },
  'timeoutMs passes in a backoff': { options: { timeoutMs: 35 }, script: [[fail(500), DONE]] },

  'a cancel before the start': { cancelAtMs: 0, script: [DONE] },
  'a cancel in a model call': { cancelAtMs: 25, script: [call('pay'), DONE] },
  'a cancel in a stream': {
    cancelAtMs: 13,
    options: { stream: true },
    script: [say('All done.', { deltas: ['All', ' do', 'ne.'] })],
  },
  'a cancel in vetting': { cancelAtMs: 15, script: [call('ponder', 'pay'), DONE] },
  'a cancel with calls finished, running and queued': {
    cancelAtMs: 25,
    options: { toolConcurrency: 1 },
    script: [call(...two.calls, 'look', 'deploy'), DONE],
  },
  'a cancel in the verifier': { cancelAtMs: 25, spec: slowGate, script: [DONE] },
  'a cancel that is due at a resume': { cancelAtMs: 50, script: [call('deploy'), DONE] },
  'a cancel of an ending that is decided': {
    cancelIn: 'running.stopping',
    spec: budget({ maxTurns: 1 }),
    script: [call('pay')],
  },
  ...Object.fromEntries(WAITING_STATES.map((cancelIn) => [`a cancel on entering ${cancelIn}`, { ...tour, cancelIn }])),

  'a store that fails at once': { storeFault: { fromMs: 0 }, script: [DONE] },
  'a store that has the run already': { storeFault: { fromMs: 0, isConflict: true }, script: [DONE] },
  'a store that fails on an intent': { storeFault: { fromMs: 5 }, script: [call('pay'), DONE] },
  'a store that fails on a result': { storeFault: { fromMs: 12 }, script: [two, DONE] },
  'a store that fails before the verifier': { storeFault: { fromMs: 5 }, spec: slowGate, script: [DONE] },
  'a store that fails on a verdict': { storeFault: { fromMs: 20 }, spec: slowGate, script: [DONE] },
  'a store that fails on a stop': { storeFault: { fromMs: 5 }, script: [fail(400)] },
  'a store that fails on a pause': { storeFault: { fromMs: 5 }, script: [call('deploy'), DONE] },
  'a store that fails on an answer': { storeFault: { fromMs: 50 }, script: [call('deploy'), DONE] },
  'a takeover during calls': { storeFault: { fromMs: 12, isConflict: true }, script: [two, DONE] },
};
