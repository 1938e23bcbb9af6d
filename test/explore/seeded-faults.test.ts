import { explore, replay } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { assign, enqueueActions } from 'xstate';
import { isSaving } from '../../src/guards/saving.js';
import { releasing, reporting } from './releaser.js';

const no = () => false;
const nothing = () => {};
const guards = (replaced) => ({ guards: replaced });
const actions = (replaced) => ({ actions: replaced });
const toVet = ({ calls }) => calls.find(({ stage }) => stage === 'valid');
const isClaimed = ({ stage }) => stage === 'claimed';
const eachCall = (change) => assign(({ context }) => ({ calls: context.calls.map(change) }));
const startsUnsaved = guards({ isSaving: ({ context }) => isSaving(context) && !context.calls.some(isClaimed) });

// The fault, the invariant that must catch it, and what replaces the machine's own.
const FAULTS = [
  ['every guardrail is ignored', 'everyGuardrailIsHeeded', guards({ isDeniedBy: no })],
  [
    'a denial is announced, and the call runs all the same',
    'noForbiddenCallRuns',
    actions({
      denyCall: enqueueActions(({ context, enqueue }, { label }) => {
        const call = toVet(context);
        enqueue.emit({ type: 'denial', id: call.id, name: call.name, guardrail: label, reason: 'no' });
        enqueue(eachCall((each) => (each === call ? { ...call, stage: 'allowed' } : each)));
      }),
    }),
  ],
  ['an approval is skipped', 'noForbiddenCallRuns', guards({ needsApproval: no })],
  [
    'attempts are off by one',
    'nothingStartsOverBudget',
    guards({ hasAttemptsLeft: ({ context }) => context.attempts <= context.bounds.maxAttempts }),
  ],
  [
    'turns are off by one',
    'nothingStartsOverBudget',
    guards({ isOutOfTurns: ({ context }) => context.turnsThisAttempt > context.bounds.maxTurns }),
  ],
  ['maxTokens is ignored', 'nothingStartsOverBudget', guards({ isOutOfTokens: no })],
  ['maxToolCalls is ignored', 'nothingStartsOverBudget', guards({ isOverBudget: no, mayFitLater: no })],
  ['maxWallMs is left to its timer alone', 'nothingStartsLate', guards({ isOutOfTime: no })],
  [
    'the chart does not wait for its last write',
    'everyEndingIsSaved',
    guards({ isSaving: ({ context }) => isSaving(context) && !context.stop }),
  ],
  ['a call starts before its intent is saved', 'noEffectIsForgotten', startsUnsaved],
  ['a stop leaves calls without results', 'everyCallHasOneResult', actions({ closeOpenCalls: nothing })],
  ['a failed request stops the run with no reason', 'everyStopSaysWhy', actions({ stopOnModelFault: nothing })],
  ['a cancel is ignored', 'cancelIsHeeded', guards({ isUnderWay: no })],
  ['a finished run works again when it is resumed', 'nothingAfterTheEnd', guards({ hasFinalReply: no })],
  ['the loop never sees that its calls have finished', 'everyRunEnds', guards({ haveAllSettled: no })],
];

it.each(FAULTS)('catches it when %s', { timeout: 300_000 }, async (_, invariant, provide) => {
  const error = await explore({ ...releasing, provide, seed: 1, runs: 300 }).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'ExplorationError', invariant });
  // The fault is to blame, and not the scenario.
  await replay(releasing, error.scenario);
});

const edit = { name: 'deploy', args: { env: 'test' }, edit: { env: 'prod' } };
const steered = (turn, after = 0, by = 'message') => ({ turns: [{ ...turn, interruptions: [{ by, after }] }] });
const answering = (change) =>
  actions({
    recordAnswer: assign(({ context, event }) => ({
      calls: context.calls.map(({ request, ...call }) => ({ ...call, ...change({ request, answer: event.answer }) })),
    })),
  });

// The same, with a scenario that shows the fault, which costs less than a search for one.
it.each([
  [
    'every verdict passes',
    'doneOnlyAfterPassing',
    guards({ hasPassed: () => true }),
    { turns: [{ verdict: 'rejected' }] },
  ],
  ['a message is dropped', 'noMessageGoesUnread', guards({ takesMessage: no }), steered({})],
  [
    'a final reply overtakes a message',
    'noMessageGoesUnread',
    guards({ isFinalReplyWithUnreadMessage: no }),
    steered({}, 1),
  ],
  [
    'a call starts in spite of a message',
    'messageIsHeeded',
    guards({ areCallsOvertaken: no }),
    steered({ calls: [{ name: 'mail' }] }, 1),
  ],
  [
    'a denied message is let in',
    'noDeniedMessageIsKept',
    guards({ wasInputDenied: no }),
    steered({}, 0, 'deniedMessage'),
  ],
  [
    'an answer that does not fit passes',
    'doneOnlyWithOutput',
    actions({ raiseObjection: nothing }),
    { turns: [{ fault: 'misfit' }] },
  ],
  [
    'a refused sign-off counts as granted',
    'doneOnlyAfterPassing',
    actions({
      recordAnswer: assign(({ context, event }) => ({
        signOff: undefined,
        signOffs: [{ request: context.signOff, answer: event.answer }],
      })),
    }),
    { turns: [{ verdict: 'verifierAsks', answer: 'refused' }] },
  ],
  [
    'an edit is ignored',
    'whatRunsWasApproved',
    answering(({ request, answer }) => ({
      stage: 'deferred',
      grants: [{ request, answer: { ...answer, args: undefined } }],
    })),
    { turns: [{ calls: [{ ...edit, edit: { env: 'staging' } }] }] },
  ],
  [
    'an edit runs unvalidated',
    'whatRunsWasApproved',
    answering(({ request, answer }) => ({ stage: 'allowed', args: answer.args, grants: [{ request, answer }] })),
    { turns: [{ calls: [edit] }] },
  ],
  [
    'an async guardrail is not waited for',
    'everyGuardrailIsHeeded',
    guards({ awaitsVerdictOf: no, isDeniedBy: no }),
    { turns: [{ calls: [{ name: 'wipe' }] }] },
  ],
])('catches it when %s', async (_, invariant, provide, scenario) => {
  await expect(replay({ ...reporting, provide }, scenario)).rejects.toMatchObject({ invariant });
  await replay(reporting, scenario);
});

it('passes the sound machine of an agent with typed output, input guardrails and an async guardrail', {
  timeout: 300_000,
}, async () => {
  const seen = new Set();
  const invariants = [({ steps }) => steps.forEach(({ type }) => seen.add(type))];
  const { endings } = await explore({ ...reporting, invariants, mayNeverStart: ['wipe'], seed: 1, runs: 150 });
  expect(Object.keys(endings)).toEqual(expect.arrayContaining(['done', 'inputDenied', 'completion']));
  expect([...seen]).toEqual(expect.arrayContaining(['steered', 'edited', 'output']));
});

it('catches a side effect that a crash repeats', async () => {
  const scenario = {
    store: true,
    turns: [{ calls: [{ name: 'deploy' }], interruptions: [{ by: 'crash', after: 4 }] }],
  };
  await expect(replay({ ...releasing, provide: startsUnsaved }, scenario)).rejects.toThrow('noEffectIsRepeated');
  await replay(releasing, scenario);
});

it('passes the sound machine, at every ending that it can reach', { timeout: 300_000 }, async () => {
  const { endings, neverStarted } = await explore({ ...releasing, mayNeverStart: ['wipe'], seed: 1, runs: 200 });
  expect(Object.keys(endings).sort()).toEqual(
    'awaitingAnswer cancelled completion contentFilter done maxTokens maxToolCalls maxTurns maxWallMs model outputLength store verifier'.split(
      ' ',
    ),
  );
  expect(neverStarted).toEqual(['wipe']);
});
