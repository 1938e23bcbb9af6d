import fc from 'fast-check';
import { agent, createToolkit, rule } from 'loopchart';
import { expect, it } from 'vitest';
import { assign, createMachine } from 'xstate';
import { scenarios } from '../../src/testing/explore/arbitrary.js';
import { scenarioPlayer } from '../../src/testing/explore/replay.js';
import { REPLY_FAULTS } from '../../src/testing/world/scenario.js';
import { tool } from '../support/loop.js';

const oneMailAMessage = createMachine({
  id: 'oneMailAMessage',
  initial: 'asked',
  states: { asked: { on: { mail: 'answered' } }, answered: { on: { 'loop.message': 'asked' } } },
});

const rules = [
  rule.requires('refund', { after: 'lookup', key: 'order' }),
  rule.atMost('refund', 1, { key: 'order' }),
  rule.requires('deploy', { after: 'test', resetBy: 'edit' }),
  rule.never('mail', { after: 'deploy' }),
  rule.beforeDone('test', { after: 'edit' }),
  oneMailAMessage,
];

/** The same rules, as a person would read them, over what really started and ended. It uses no machine. */
function plainReading({ steps }) {
  const isDone = (step) => step.type === 'ending' && step.status === 'done';
  const argsOf = ({ id }) => steps.findLast((step) => step.type === 'toolStart' && step.id === id).args;
  // A call that stopped to ask a question has done nothing yet.
  const onlyAsked = (at) => steps.slice(at).some(({ type, id }) => type === 'toolYield' && id === steps[at].id);
  const [lookedUp, refunded] = [new Set(), new Set()];
  const now = { isTested: false, owesTest: false, hasDeployed: false, mayMail: true };

  for (const [at, step] of steps.entries()) {
    const { type, name, args } = step;
    if (type === 'message') now.mayMail = true;
    if (isDone(step) && now.owesTest) return 'done, with an edit untested';
    if (type === 'toolResult' && !step.isError) {
      if (name === 'lookup') lookedUp.add(argsOf(step).order);
      if (name === 'test') Object.assign(now, { isTested: true, owesTest: false });
    }
    if (type !== 'toolStart') continue;
    if (name === 'refund' && !lookedUp.has(args.order)) return 'a refund before its lookup';
    if (name === 'refund' && refunded.has(args.order)) return 'a second refund';
    if (name === 'deploy' && !now.isTested) return 'a deploy of untested code';
    if (name === 'mail' && now.hasDeployed) return 'a mail after a deploy';
    if (name === 'mail' && !now.mayMail) return 'a second mail for one message';
    if (onlyAsked(at)) continue;
    if (name === 'refund') refunded.add(args.order);
    if (name === 'edit') Object.assign(now, { isTested: false, owesTest: true });
    if (name === 'deploy') now.hasDeployed = true;
    if (name === 'mail') now.mayMail = false;
  }
}

const scripted = (name, more?) => tool(name, () => expect.unreachable(), more);
const ruled = {
  agent: agent('ruled', { rules, completion: { verify: () => expect.unreachable(), maxAttempts: 4 } }),
  toolkit: await createToolkit({
    builtins: false,
    extraTools: [
      scripted('lookup', { idempotent: true }),
      scripted('refund', { needsApproval: true }),
      ...['edit', 'test', 'deploy', 'mail'].map((name) => scripted(name)),
    ],
  }),
  options: { compaction: true, transport: 'fetch' },
  invariants: [plainReading],
};

// Tools that one rule ties together are drawn together, or few runs would come near to breaking it.
const GROUPS = [
  [{ name: 'lookup', args: { order: 1 } }, ...[1, 2].map((order) => ({ name: 'refund', args: { order } }))],
  ['edit', 'test', 'deploy'].map((name) => ({ name })),
  ['test', 'deploy', 'mail'].map((name) => ({ name })),
];
// These would only end a run early, or take the place of a crash.
const without = [
  ...REPLY_FAULTS.filter((fault) => fault !== 'overflow'),
  'verifierThrows',
  'deniedMessage',
  'unanswered',
  'clockJumps',
  'timerFires',
  'badJson',
];
const drawn = fc
  .sample(fc.oneof(...GROUPS.map((calls) => scenarios(fc, { calls, texts: [], without, budgets: [] }))), {
    seed: 1,
    numRuns: Number(process.env.LOOPCHART_RUNS ?? 200),
    unbiased: true,
  })
  .map((scenario) => ({ ...scenario, store: true }));

it('starts no call and ends no run against a plain reading of the rules', { timeout: 600_000 }, async () => {
  const play = scenarioPlayer(ruled);
  const seen = new Set();
  for (const scenario of drawn) {
    const { steps } = await play(scenario).catch((error) =>
      expect.fail(`${JSON.stringify(scenario)}\n${error.message}`),
    );
    for (const [at, { type, name, status }] of steps.entries()) {
      seen.add(type).add(`${type} ${name ?? status}`);
      if (type === 'toolStart' && steps[at - 1].type === 'toolStart') seen.add('parallel calls');
    }
  }
  const starts = ruled.toolkit.tools().map(({ name }) => `toolStart ${name}`);
  const hazards = ['parallel calls', 'answer', 'edited', 'cancel', 'resume', 'compaction', 'summary', 'steered'];
  expect([...starts, ...hazards, 'denial', 'ending done'].filter((each) => !seen.has(each))).toEqual([]);
});

const no = () => false;
const eachCall = (change) =>
  assign(({ context, event }) => ({ calls: context.calls.map((call) => change(call, event)) }));
/** The rules begin afresh, and take the log for read. */
const forgetting = ({ context }) => ({ rules: { instructions: [], read: context.log.length } });

it.each([
  ['a denial is ignored', { guards: { isDeniedByRule: no } }],
  ['the rules are not asked about a call', { guards: { needsRuling: no } }],
  ['the calls of a reply do not wait for each other', { guards: { mustWaitItsTurn: no } }],
  ['an objection to the final reply is dropped', { actions: { raiseObjection() {} } }],
  [
    'an approved call is not put to the rules again',
    {
      actions: {
        recordAnswer: eachCall(({ request, ...call }, { answer }) => {
          if (request?.id !== answer.id) return { request, ...call };
          const args = answer.args ?? call.args;
          return { ...call, stage: 'allowed', args, grants: [{ request, answer }] };
        }),
      },
    },
  ],
  ['an overflow makes the rules forget', { actions: { learnWindow: assign(forgetting) } }],
  [
    'a resume makes the rules forget',
    { actions: { watchDeadline: assign((args) => (args.event.type === 'restored' ? forgetting(args) : {})) } },
  ],
])('catches it when %s', { timeout: 600_000 }, async (_, provide) => {
  const play = scenarioPlayer({ ...ruled, provide });
  for (const scenario of drawn) {
    const error = await play(scenario).catch((thrown) => thrown);
    if (error.trace && plainReading(error.trace)) return;
  }
  expect.fail('No scenario broke the plain reading.');
});
