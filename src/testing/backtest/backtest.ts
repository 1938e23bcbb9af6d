import type { Agent } from '../../agent/agent.js';
import { aFunction, anything, expecting, shape } from '../../internal/check.js';
import { statesOf } from '../../rules/parts.js';
import { toolsNamedBy, toRules } from '../../rules/rule.js';
import { phaseIn } from '../../rules/state.js';
import { rulebookOf } from '../../runtime/rulebook.js';
import { aSpec } from '../../runtime/spec.js';
import { readWholeSpec } from '../../runtime/whole-spec.js';
import type { Toolkit } from '../../tools/toolkit.js';
import type { RunContext } from '../../transcript/run.js';
import { type AgentUnderTest, agentOf } from '../agent-under-test.js';
import { scriptedModel } from '../scripted-model.js';
import { type BacktestDenial, type Policy, rehearse } from './rehearsal.js';
import { type IsError, logsOf, type PastRun } from './sources.js';

/** What `backtest` needs to read past runs as the agent would. */
export interface BacktestOptions {
  /** Give a function that makes the agent if its guardrails keep state. It is made anew for each conversation. */
  agent: AgentUnderTest['agent'];
  transcripts: readonly PastRun[];
  /** Says which results in a list of messages were failures. Without it, only the loop's own wordings are. */
  isError?: IsError;
  /** With the tools, arguments are validated first, and a rule that names an unknown tool is refused. */
  toolkit?: Toolkit;
  /** What guardrails get as `run.context`. */
  context?: RunContext;
}

const someBacktestOptions = shape(
  {
    agent: anything,
    transcripts: expecting('a list', Array.isArray),
    isError: aFunction,
    toolkit: anything,
    context: anything,
  },
  ['agent', 'transcripts'],
);

/**
 * The calls in past conversations that an agent's guardrails and rules would deny. It runs no model or tool.
 *
 * @example
 * const denials = await backtest({ agent: support, transcripts, isError: (output) => output.startsWith('Error') });
 */
export async function backtest(options: BacktestOptions): Promise<BacktestDenial[]> {
  someBacktestOptions(options, 'backtest');
  const agent = await agentOf(options);
  const shared = policyOf(agent, options);
  const states = shared.book.rules.flatMap(({ machine }) => statesOf(machine.root));
  const instructions = states.flatMap((state) => phaseIn(state).instructions ?? []);
  const reading = { agent: agent.name, isError: options.isError, instructions };

  const denials: BacktestDenial[] = [];
  for (const [transcript, past] of options.transcripts.entries()) {
    for (const log of await logsOf(past, `transcripts[${transcript}]`, reading)) {
      const policy = typeof options.agent === 'function' ? policyOf(await agentOf(options), options) : shared;
      for (const denied of await rehearse(policy, log)) denials.push({ transcript, ...denied });
    }
  }
  return denials;
}

function policyOf(agent: Agent, { toolkit: given, context }: BacktestOptions): Policy {
  aSpec(agent.spec, 'spec');
  const { guardrails = [], rules: machines = [], hooks = {}, uses } = agent.spec;
  const bringsTools = !!uses?.tools?.length && uses.tools.every((tool) => typeof tool !== 'string');
  // A team's members are assembled too, which takes a server's address. Nothing is sent to it.
  const whole = (given || bringsTools) && readWholeSpec(agent, { ...scriptedModel([]).options, toolkit: given });
  const toolkit = whole ? whole.toolkit : undefined;
  const rules = toRules(machines);
  const unchecked = { rules, tools: [...new Set(rules.flatMap(toolsNamedBy))], mayChangeArgs: !!hooks.beforeTool };
  return { guardrails, book: (toolkit && rulebookOf(machines, toolkit.tools(), hooks)) ?? unchecked, toolkit, context };
}
