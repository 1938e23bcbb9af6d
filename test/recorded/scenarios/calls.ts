import { call, DONE, say, wants } from '../script.js';

const three = call(['pay', { ms: 30 }], ['look', { ms: 7 }], ['pay', { ms: 19 }]);
const noPay = ({ name }) => (name === 'pay' ? 'No payments.' : 'allow');
const noLarge = ({ args }) => (args.amount > 100 ? 'Too large.' : 'allow');
const broken = () => {
  throw new Error('It broke.');
};
const onlyPay = (hook) => (event) => (event.name === 'pay' ? hook(event) : undefined);
const todos = (status) => call(['todowrite', { todos: [{ id: '1', content: 'Pay.', status }] }]);

export const CALLS = {
  'calls over several turns': { script: [call('look'), call(['pay', { amount: 5 }]), call('crash'), DONE] },
  'parallel calls that end out of order': { script: [three, DONE] },
  'one call at a time': { options: { toolConcurrency: 1 }, script: [three, DONE] },
  'two calls at a time': { options: { toolConcurrency: 2 }, script: [three, DONE] },
  'invalid calls beside a valid one': {
    script: [call('missing', ['pay', '{oops'], ['pay', { ms: 'soon' }], 'look'), DONE],
  },
  'call ids that repeat': {
    script: [call(['pay', { ms: 5 }, 'same'], ['look', {}, 'same']), call(['pay', {}, 'same']), DONE],
  },
  'tools that time out': {
    options: { toolTimeoutMs: 40 },
    script: [call(['hurried', { ms: 90 }], ['pay', { ms: 80 }], 'look'), DONE],
  },
  'a result that is cut': { options: { limits: { maxToolResultChars: 3 } }, script: [call('pay'), DONE] },
  'the built-in list of todos': { script: [todos('pending'), todos('completed'), DONE] },

  'a denial beside an allowed call': { spec: { guardrails: [noPay] }, script: [call('pay', 'look'), DONE] },
  'the first denial wins': {
    spec: { guardrails: [noLarge, noPay] },
    script: [call(['pay', { amount: 500 }], ['pay', { amount: 5 }]), DONE],
  },
  'a guardrail that throws': { spec: { guardrails: [broken] }, script: [call('pay'), DONE] },
  'a denial comes before an approval': {
    spec: { guardrails: [noLarge] },
    script: [call(['deploy', { amount: 500 }]), DONE],
  },

  'beforeTool answers for a tool': {
    spec: { budget: { maxToolCalls: 1 } },
    options: { hooks: { beforeTool: onlyPay(() => ({ result: 'cached' })), afterTool() {} } },
    script: [call('pay', 'look'), DONE],
  },
  'hooks change arguments and a result': {
    options: { hooks: { beforeTool: () => ({ args: { amount: 1 } }), afterTool: () => ({ result: 'redacted' }) } },
    script: [call(['pay', { amount: 9 }]), DONE],
  },
  'beforeTool throws': { options: { hooks: { beforeTool: broken } }, script: [call('pay'), DONE] },
  'afterTool throws while another call runs': {
    options: { hooks: { afterTool: onlyPay(broken) } },
    script: [call('pay', ['look', { ms: 50 }]), DONE],
  },

  'a job that ends after the final reply': { script: [call('build'), say('Waiting.'), DONE] },
  'a job that ends during a call': { script: [call(['build', { jobMs: 15 }]), call(['pay', { ms: 30 }]), DONE] },
  'a job that ends during the final reply': { script: [call(['build', { jobMs: 5 }]), say('Waiting.'), DONE] },
  'two jobs, of which one fails': {
    spec: { completion: { verify: wants('All done.'), maxAttempts: 2 } },
    script: [call(['build', { fails: true }], ['build', { ms: 13, jobMs: 90 }]), say('Waiting.'), DONE],
  },
  'a job that a pause loses': { script: [call(['build', { jobMs: 70 }]), call('deploy'), DONE] },
  'a job that a budget ends': { spec: { budget: { maxTurns: 1 } }, script: [call('build'), DONE] },
};
