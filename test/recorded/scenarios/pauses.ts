import { pending } from '../../../src/index.js';
import { sleep } from '../clock.js';
import { call, DONE, say, wants } from '../script.js';

const refuse = (requests) => requests.map(({ id }) => ({ id, ok: false, reason: 'Not today.' }));
const firstOnly = ([{ id }]) => [{ id, ok: true, data: 'yes' }];
const twoDeploys = call(['deploy', { ms: 30 }], ['deploy', { ms: 7 }]);
const after = (ms, answer) => () => sleep(ms).then(() => answer);

export const PAUSES = {
  'an approval beside a call that runs': { script: [call('deploy', 'pay'), DONE] },
  'an approval through agent.resume': { host: 'agent', script: [call('deploy'), DONE] },
  'a refusal': { answer: refuse, script: [call('deploy'), DONE] },
  'two approvals at once': { script: [twoDeploys, DONE] },
  'two approvals, one at a time': { answer: firstOnly, script: [twoDeploys, DONE] },
  'an approval that depends on the arguments': { script: [call(['ponder', { risky: true }], 'ponder'), DONE] },
  'a tool that suspends': { script: [call('login'), DONE] },
  'a call that asks twice': { script: [call('signTwice'), DONE] },
  'a question': { script: [call(['question', { questions: [{ question: 'Which one?' }] }]), DONE] },
  'beforeTool suspends': {
    options: { hooks: { beforeTool: () => pending({ kind: 'review', prompt: 'Look first.' }) } },
    script: [call('pay'), DONE],
  },
  'an answer to no request': { answer: () => [{ id: 'unknown', ok: true }], script: [call('deploy'), DONE] },
  'a pause in a second attempt': {
    spec: { completion: { verify: wants('All done.'), maxAttempts: 2 } },
    script: [say('First.'), call('deploy'), DONE],
  },
  'a pause is free of maxWallMs': { spec: { budget: { maxWallMs: 45 } }, script: [call('deploy'), DONE] },
  'working time adds up over a pause': {
    spec: { budget: { maxWallMs: 35 } },
    script: [call('pay'), call('deploy'), DONE],
  },
  'an approval takes the room in the budget': {
    spec: { budget: { maxToolCalls: 1 } },
    script: [call('deploy', 'pay'), DONE],
  },
  'a refusal leaves room in the budget': {
    spec: { budget: { maxToolCalls: 1 } },
    answer: refuse,
    script: [call('deploy', 'pay'), DONE],
  },

  'an answer that comes after the expiry': { script: [call(['login', { expiresMs: 60 }]), DONE] },
  'an answer that comes before the expiry': { script: [call(['login', { expiresMs: 5000 }]), DONE] },
  'an expiry while another call runs': { script: [call(['login', { expiresMs: 30 }], ['pay', { ms: 50 }]), DONE] },
  'an expiry in a live actor': { events: [{ atMs: 200 }], script: [call(['login', { expiresMs: 60 }]), DONE] },
  'answers to a live actor, of which one comes while a call runs': {
    events: [
      { atMs: 40, answers: 9 },
      { atMs: 50, answers: 0 },
      { atMs: 60, answers: 1 },
    ],
    script: [twoDeploys, DONE],
  },

  'waitFor approves one call and refuses another': {
    options: { waitFor: ({ call }) => after(call.args.ms, { ok: call.args.ms > 10 })() },
    script: [twoDeploys, DONE],
  },
  'waitFor answers a call twice': { options: { waitFor: after(20, { ok: true }) }, script: [call('signTwice'), DONE] },
  'waitFor throws': {
    options: { waitFor: () => sleep(5).then(() => Promise.reject(new Error('Nobody is there.'))) },
    script: [call('deploy'), DONE],
  },
  'waitFor is slower than the expiry': {
    options: { waitFor: after(500, { ok: true }) },
    script: [call(['login', { expiresMs: 60 }]), DONE],
  },
  'waitFor is slower than timeoutMs': {
    options: { waitFor: after(500, { ok: true }), timeoutMs: 75 },
    script: [call('deploy'), DONE],
  },
  'a cancel while waitFor waits': {
    cancelAtMs: 50,
    options: { waitFor: after(500, { ok: true }) },
    script: [call('deploy'), DONE],
  },
};
