import { resolve, sep } from 'node:path';
import { Agent, type AgentConfig } from '../agent/agent.js';
import type { Guardrail } from '../guards/guardrails.js';
import { defined } from '../internal/json.js';
import { commandPasses } from '../node/command-passes.js';
import { realLocation } from '../node/workspace/paths.js';
import type { Tool } from '../tools/define-tool.js';
import { allOf } from '../verifiers/all-of.js';
import type { SignOffVerifier } from '../verifiers/verifier.js';
import { UsageError } from './exit.js';
import { teamOf } from './files/agent-file.js';
import { soulOf } from './files/soul.js';
import type { Settings } from './settings.js';

const DEFAULT_MAX_ATTEMPTS = 3;
const DEFAULT_MAX_TURNS = 30;
const DEFAULT_MAX_REPEATS = 3;

/** The agent under the run's settings. Budgets replace the spec's; gates and guardrails add to them. */
export function governed({ name, spec }: Agent, settings: Settings, ownPaths: string[]): Agent {
  const budget = { ...spec.budget, maxTurns: spec.budget?.maxTurns ?? DEFAULT_MAX_TURNS, ...settings.budget };
  const lead = new Agent(name, {
    ...spec,
    budget,
    soul: soulOf(spec.soul, settings.folder),
    completion: completionOf(spec, settings),
  });
  const guardrails = [...denying(settings.deny), protecting(settings, ownPaths)];

  // A member has its own guardrails and may bring its own tools, so each gets the same treatment.
  const copies = new Map(teamOf(lead).map((member) => [member, new Agent(member.name, { ...member.spec })]));
  for (const { spec: copy } of copies.values()) {
    copy.budget = { maxRepeats: DEFAULT_MAX_REPEATS, ...defined(copy.budget ?? {}) };
    copy.guardrails = [...guardrails, ...(copy.guardrails ?? [])];
    copy.team &&= copy.team.map((member) => copies.get(member) as Agent);
    copy.uses &&= { ...copy.uses, tools: copy.uses.tools?.map((tool) => askingFirst(tool, settings)) };
  }
  return copies.get(lead) as Agent;
}

export function askingFirst<Given extends Tool | string>(tool: Given, { yes }: Settings): Given {
  return !yes && typeof tool === 'object' && tool.name === 'bash' ? { ...tool, needsApproval: true } : tool;
}

/** A misspelt denial would deny nothing. */
export function checkDenials(deny: string[], lead: Agent, tools: readonly Tool[]): void {
  const brought = teamOf(lead).flatMap(({ spec }) => [
    ...(spec.uses?.tools ?? []),
    ...(spec.team?.length ? ['task'] : []),
  ]);
  const names = new Set([...tools, ...brought].map((tool) => (typeof tool === 'string' ? tool : tool.name)));
  const unknown = deny.find((name) => !names.has(name));
  if (unknown) throw new UsageError(`--deny ${unknown} names no tool; the tools are: ${[...names].join(', ')}.`);
}

function completionOf(
  { completion, output }: AgentConfig,
  { verify, maxAttempts, folder }: Settings,
): AgentConfig['completion'] {
  const own = completion?.verify?.bind(completion) as SignOffVerifier | undefined;
  const gates = [own, verify && commandPasses(verify, { cwd: folder })];
  const verifiers = gates.filter((gate) => typeof gate === 'function');
  if (verifiers.length > 0) {
    return { verify: allOf(...verifiers), maxAttempts: maxAttempts ?? completion?.maxAttempts ?? DEFAULT_MAX_ATTEMPTS };
  }
  // An `output` is a check too.
  if (completion || output) return maxAttempts ? { maxAttempts } : completion;
  if (maxAttempts) throw new UsageError('--max-attempts counts the tries at a check; add one with --verify COMMAND.');
  return undefined;
}

function denying(names: string[]): Guardrail[] {
  const deniedByUser: Guardrail = ({ name }) => (names.includes(name) ? `the user has forbidden ${name}` : undefined);
  return names.length > 0 ? [deniedByUser] : [];
}

/** A resume trusts these files, and they may lie in the workspace: the state folder does for a run at home. */
function protecting({ folder, agentFile, mcpFile }: Settings, ownPaths: string[]): Guardrail {
  // In lower case, since many file systems ignore case.
  const placeOf = (path: string): string => `${realLocation(resolve(folder, path))}${sep}`.toLowerCase();
  const places = [...ownPaths, agentFile, mcpFile].flatMap((path) => (path ? [placeOf(path)] : []));
  return function keepsSettings({ name, args: { path } }) {
    if (!['write', 'edit'].includes(name) || typeof path !== 'string') return undefined;
    return places.some((place) => placeOf(path).startsWith(place))
      ? `${path} holds this run's own settings`
      : undefined;
  };
}
