import { Agent } from '../../agent/agent.js';
import { memoized } from '../../internal/memoized.js';
import { defineTool } from '../../tools/define-tool.js';
import { simulator } from '../explore/simulator.js';
import { LONGEST_STREAK } from '../paths/budget-options.js';
import { callAsText } from '../paths/option.js';
import type { Profile } from '../paths/profile.js';
import type { Scenario, ScenarioTurn } from '../world/scenario.js';
import { fail } from '../world/stand-ins.js';
import { itemsOf } from './items.js';

/** Something that an agent or its samples may lack, which then explains why no path goes to a part of the chart. */
export interface Lack {
  reason: string;
  holds: (profile: Profile) => boolean;
  /** Runs of `EXAMPLE` that have it, and so show which parts it explains. With none, it explains any. */
  runs?: Scenario[];
  /** The test falls short, and not the agent, so what it explains is missed. */
  isGap?: boolean;
}

const work = { name: 'work' };
const EXAMPLE = new Agent('example', {
  uses: {
    tools: ['work', 'ask'].map((name) =>
      defineTool({ name, description: name, needsApproval: name === 'ask', run: fail }),
    ),
  },
  budget: { maxTurns: 2, maxTokens: 2, maxToolCalls: 2, maxWallMs: 60_000 },
  hooks: { beforeTool: ({ args }) => (args.failsInHook ? fail() : undefined) },
  completion: { verify: fail, maxAttempts: 2 },
});

const run = (...turns: ScenarioTurn[]): Scenario => ({ turns });
const tooLong = (name: keyof Profile['bounds'], example: Scenario): Lack => ({
  reason: `${name} is over ${LONGEST_STREAK}; test with a lower one`,
  holds: ({ bounds }) => (bounds[name] ?? 0) > LONGEST_STREAK,
  runs: [example],
  isGap: true,
});
const idle = { calls: [{ name: 'unknown' }] };
const overspending = run({ calls: [work, work, work] });
const asking = run({ calls: [{ name: 'ask' }] });
const neverVerified = run({ verdict: 'rejected' }, { verdict: 'rejected' });

/** The first that explains a part is its reason. */
const LACKS: Lack[] = [
  {
    reason: 'no maxTokens',
    holds: ({ bounds }) => bounds.maxTokens === undefined,
    runs: [run({ ...idle, tokens: 2 })],
  },
  {
    reason: 'no maxWallMs or timeoutMs',
    holds: ({ bounds }) => (bounds.maxWallMs ?? bounds.timeoutMs) === undefined,
    runs: [run({ interruptions: [{ by: 'timerFires' }] }), run({ ...idle, interruptions: [{ by: 'clockJumps' }] })],
  },
  {
    reason: 'retries is 0',
    holds: ({ bounds }) => bounds.retries === 0,
    runs: [run({ fault: 'empty' }, { fault: 'http500' }, { text: callAsText('work') })],
  },
  {
    reason: 'one attempt',
    holds: ({ bounds }) => bounds.maxAttempts === 1,
    runs: [run({ verdict: 'rejected' }), run({ verdict: 'verifierAsks', answer: 'refused' })],
  },
  {
    reason: 'no verifier',
    holds: ({ spec }) => !spec.completion?.verify,
    runs: [
      neverVerified,
      run({ verdict: 'verifierThrows' }),
      run({ verdict: 'verifierAsks', answer: 'refused' }, { verdict: 'verifierAsks', answer: 'unanswered' }),
      {
        ...run({ verdict: 'verifierAsks', answer: 'unanswered', interruptions: [{ by: 'crash', after: 5 }] }),
        store: true,
      },
    ],
  },
  {
    reason: 'no message waits in ready without a store, or with input guardrails',
    holds: ({ options, spec }) => !options.store || !!spec.inputGuardrails?.length,
    runs: [{ ...run({ interruptions: [{ by: 'message' }] }), store: true }],
  },
  { reason: 'no text fits the output; add one to `texts`', holds: ({ text }) => text === undefined, isGap: true },
  tooLong('maxTurns', run(idle, idle)),
  tooLong('maxAttempts', neverVerified),
  tooLong('retries', run({ fault: 'http500' }, { fault: 'http500' }, { fault: 'empty' })),
  { reason: 'no tools', holds: ({ toolkit }) => toolkit.tools().length === 0 },
  { reason: 'maxToolCalls is 0', holds: ({ bounds }) => bounds.maxToolCalls === 0 },
  {
    reason: 'no sample gets to run; add one that does',
    holds: ({ runnable, tours }) => runnable.length === 0 && !tours.startsSample,
    isGap: true,
  },
  { reason: 'no maxToolCalls', holds: ({ bounds }) => bounds.maxToolCalls === undefined, runs: [overspending] },
  tooLong('maxToolCalls', overspending),
  {
    reason: 'no tool needs approval',
    holds: ({ toolkit }) => !toolkit.tools().some(({ needsApproval }) => needsApproval),
    runs: [asking],
  },
  {
    reason: 'no sample needs approval; add one that does',
    holds: ({ samples }) => !samples.some(({ asks }) => asks),
    runs: [asking],
    isGap: true,
  },
  {
    reason: 'no tool hook',
    holds: ({ toolHook }) => !toolHook,
    runs: [run({ calls: [{ ...work, args: { failsInHook: true } }] })],
  },
  { reason: 'the search found no way, given its tools, guardrails and limits', holds: () => true },
];

/** Gives a function that says why no path of this agent goes to the state or transition with a label. */
export async function explainer(profile: Profile): Promise<(label: string) => Lack> {
  const lacks = LACKS.filter(({ holds }) => holds(profile));
  const labels = await Promise.all(lacks.map(async ({ runs }) => runs && labelsVisitedIn(runs)));
  return (label) => lacks.find((_, index) => labels[index]?.has(label) ?? true) as Lack;
}

const labelsVisitedIn = memoized(async (runs: Scenario[]): Promise<Set<string>> => {
  const simulate = simulator({ agent: EXAMPLE, real: ['hooks'], skipsWire: true });
  const labels = new Set<string>();
  for (const scenario of runs) {
    const { subject, visited } = (await simulate(scenario)).world;
    for (const { id, label } of Object.values(itemsOf(subject.machine)).flat()) if (visited.has(id)) labels.add(label);
  }
  return labels;
});
