import { eventualDenialBy, type Guardrail } from '../guards/guardrails.js';
import { defined } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';
import type { Denial, JudgeCallInput } from '../machines/actor-types.js';
import { argsOf } from '../machines/scope.js';
import type { Step } from './services.js';

/** Gets one guardrail's verdict on a call, however long it takes. */
export async function judgeCall({ index, call }: JudgeCallInput, { scope, secrets, run }: Step): Promise<Denial> {
  const guardrail = scope.policy.guardrails[index] as Guardrail;
  const reason = await eventualDenialBy(guardrail, index, { ...call, args: argsOf(scope, call.args) }, run);
  return defined({ reason: scrub(reason, secrets) });
}
