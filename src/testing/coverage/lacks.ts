import { Agent } from '../../agent/agent.js';
import { memoryStore } from '../../stores/memory/memory-store.js';
import { defineTool } from '../../tools/define-tool.js';
import type { Scenario, ScenarioTurn } from '../explore/scenario.js';
import { Simulation } from '../explore/simulation.js';
import { LONGEST_STREAK } from '../paths/budget-options.js';
import { callAsText } from '../paths/option.js';
import type { Profile } from '../paths/profile.js';
import { fail } from '../world/stand-ins.js';
import { World } from '../world/world.js';
import { itemsOf } from './items.js';

/** Something that an agent or its samples may lack, which then explains why no path goes to a part of the chart. */
export interface Lack {
  reason: string;
  holds: (profile: Profile) => boolean;
  /** A run of `EXAMPLE` that has it, and so shows which parts it explains. With none, it explains any. */
  turns?: ScenarioTurn[];
  store?: true;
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

const tooLong = (name: keyof Profile['bounds'], turns: ScenarioTurn[]): Lack => ({
  reason: `${name} is over ${LONGEST_STREAK}; test with a lower one`,
  holds: ({ bounds }) => (bounds[name] ?? 0) > LONGEST_STREAK,
  turns,
  isGap: true,
});
const hasTools = ({ toolkit }: Profile): boolean => toolkit.tools().length > 0;
const mayAsk = ({ toolkit }: Profile): boolean => toolkit.tools().some(({ needsApproval }) => needsApproval);
const idle = { calls: [{ name: 'unknown' }] };
const overspending = [{ calls: [work, work, work] }];
const asking = [{ calls: [{ name: 'ask' }] }];

/** The first that explains a part is its reason. */
const LACKS: Lack[] = [
  { reason: 'no maxTokens', holds: ({ bounds }) => bounds.maxTokens === undefined, turns: [{ ...idle, tokens: 2 }] },
  {
    reason: 'no maxWallMs or timeoutMs',
    holds: ({ bounds }) => (bounds.maxWallMs ?? bounds.timeoutMs) === undefined,
    turns: [{ interruptions: [{ by: 'timerFires' }] }],
  },
  {
    reason: 'no maxWallMs or timeoutMs',
    holds: ({ bounds }) => (bounds.maxWallMs ?? bounds.timeoutMs) === undefined,
    turns: [{ ...idle, interruptions: [{ by: 'clockJumps' }] }],
  },
  {
    reason: 'retries is 0',
    holds: ({ bounds }) => bounds.retries === 0,
    turns: [{ fault: 'empty' }, { fault: 'http500' }, { text: callAsText('work') }],
  },
  { reason: 'one attempt', holds: ({ bounds }) => bounds.maxAttempts === 1, turns: [{ verdict: 'rejected' }] },
  {
    reason: 'one attempt',
    holds: ({ bounds }) => bounds.maxAttempts === 1,
    turns: [{ verdict: 'verifierAsks', answer: 'refused' }],
  },
  {
    reason: 'no verifier',
    holds: ({ spec }) => !spec.completion?.verify,
    turns: [{ verdict: 'rejected' }, { verdict: 'rejected' }],
  },
  { reason: 'no verifier', holds: ({ spec }) => !spec.completion?.verify, turns: [{ verdict: 'verifierThrows' }] },
  {
    reason: 'no message waits in ready without a store, or with input guardrails',
    holds: ({ options, spec }) => !options.store || !!spec.inputGuardrails?.length,
    store: true,
    turns: [{ interruptions: [{ by: 'message' }] }],
  },
  { reason: 'no text fits the output; add one to `texts`', holds: ({ text }) => text === undefined, isGap: true },
  tooLong('maxTurns', [idle, idle]),
  tooLong('maxAttempts', [{ verdict: 'rejected' }, { verdict: 'rejected' }]),
  tooLong('retries', [{ fault: 'http500' }, { fault: 'http500' }, { fault: 'empty' }]),
  { reason: 'no tools', holds: (profile) => !hasTools(profile) },
  { reason: 'maxToolCalls is 0', holds: ({ bounds }) => bounds.maxToolCalls === 0 },
  {
    reason: 'no sample gets to run; add one that does',
    holds: ({ runnable, tours }) => runnable.length + tours.started.length === 0,
    isGap: true,
  },
  { reason: 'no maxToolCalls', holds: ({ bounds }) => bounds.maxToolCalls === undefined, turns: overspending },
  tooLong('maxToolCalls', overspending),
  { reason: 'no tool needs approval', holds: (profile) => !mayAsk(profile), turns: asking },
  {
    reason: 'no sample needs approval; add one that does',
    holds: ({ samples }) => !samples.some(({ asks }) => asks),
    turns: asking,
    isGap: true,
  },
  {
    reason: 'no tool hook',
    holds: ({ toolHook }) => !toolHook,
    turns: [{ calls: [{ ...work, args: { failsInHook: true } }] }],
  },
  { reason: 'the search found no way, given its tools, guardrails and limits', holds: () => true },
];

const explained = new Map<Lack, Promise<Set<string>>>();

/** Gives a function that says why no path of this agent goes to the state or transition with a label. */
export async function explainer(profile: Profile): Promise<(label: string) => Lack> {
  const lacks = LACKS.filter(({ holds }) => holds(profile));
  const labels = await Promise.all(lacks.map(labelsOf));
  return (label) => lacks.find((_, index) => labels[index]?.has(label) ?? true) as Lack;
}

async function labelsOf(lack: Lack): Promise<Set<string> | undefined> {
  const { turns, store } = lack;
  if (turns && !explained.has(lack)) explained.set(lack, labelsVisitedIn({ turns, store }));
  return explained.get(lack);
}

async function labelsVisitedIn(scenario: Scenario): Promise<Set<string>> {
  const options = { store: scenario.store ? memoryStore() : undefined };
  const world = new World({ agent: EXAMPLE, options, real: ['hooks'], skipsWire: true });
  await new Simulation(world, scenario).play();
  const items = Object.values(itemsOf(world.subject.machine)).flat();
  return new Set(items.flatMap(({ id, label }) => (world.visited.has(id) ? label : [])));
}
