import { createHash } from 'node:crypto';
import { scrub } from '../internal/secrets.js';
import type { Policy } from '../machines/policy.js';
import { soulOf } from '../machines/starting/actions.js';
import type { Run } from '../transcript/run.js';
import { type Description, HISTORY_VERSION, type Outline } from './contract.js';

/** What a run keeps from its start to its end. */
export function describe(policy: Policy, run: Run): Description {
  const { model, bounds, idempotentTools, shape, secrets } = policy;
  const guardrails = shape.guardrails.map(({ label }) => label);
  const soul = soulOf(policy, run);
  return scrub({ version: HISTORY_VERSION, ...soul, model, bounds, idempotentTools, guardrails }, secrets);
}

/** The rest of the policy's data, less what only the worker needs. Guardrails are judged there, so they change nothing. */
export function outlineOf(whole: Policy): Outline {
  const { systemPrompt: _prompt, model: _model, bounds: _bounds, idempotentTools: _idempotent, ...changing } = whole;
  const { guardrails: _guardrails, tools, observers: _observers, secrets, ...data } = changing;
  const { stream: _stream, carrier: _carrier, shape, ...rest } = data;
  const text = JSON.stringify({ ...scrub(rest, secrets), shape: { ...shape, guardrails: [] } });
  return {
    key: createHash('sha256').update(text).digest('base64url').slice(0, 12),
    // Compaction counts the tools towards the window. A change to them is not worth a new chart.
    policy: { ...(JSON.parse(text) as Outline['policy']), ...(shape.compacts && { tools: scrub(tools, secrets) }) },
  };
}
