import type { AgentConfig, AgentSpec } from './agent.js';

/**
 * Gives a spec its type and returns the same object, so that it can be declared apart from an agent.
 *
 * @example
 * const careful = harness({ guardrails: [noShell], completion: { verify: allTodosDone, maxAttempts: 3 } });
 */
export function harness<Spec extends AgentSpec>(spec: Spec): Spec;
export function harness<Spec extends AgentConfig>(spec: Spec): Spec;
export function harness(spec: AgentConfig): AgentConfig {
  return spec;
}

/**
 * Names the fields of a spec that a `Loop` does not honour. It is advice, and never stops a run.
 *
 * @example
 * loopUnsupported({ team: [reviewer] }); // ['team']
 */
export function loopUnsupported(spec: AgentConfig | undefined): ('tools' | 'team' | 'waitFor' | 'onMetric')[] {
  const fields = { tools: spec?.uses?.tools, team: spec?.team, waitFor: spec?.waitFor, onMetric: spec?.onMetric };
  return (Object.keys(fields) as (keyof typeof fields)[]).filter((name) => {
    const value = fields[name];
    return Array.isArray(value) ? value.length > 0 : value != null;
  });
}
