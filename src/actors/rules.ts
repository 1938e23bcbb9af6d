import type { Fields } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';
import type { ConsultRulesInput, ConsultRulesOutput, RunToolInput } from '../machines/actor-types.js';
import { consult, firstDenial, type Rulebook, type RuleDenial } from '../rules/consult.js';
import type { Step } from './services.js';

/** The one place where the chart reaches its rules' machines. */
export function consultRules({ read, ...asked }: ConsultRulesInput, { services, secrets }: Step): ConsultRulesOutput {
  const { standings, ...said } = consult(services.rulebook as Rulebook, asked);
  return { read, standings, ...scrub(said, secrets) };
}

/** The rules judged a call by the model's arguments, so those that a hook puts in their place are judged too. */
export function denialOfChange({ name, standings }: RunToolInput, args: Fields, step: Step): RuleDenial | undefined {
  return standings && firstDenial(step.services.rulebook as Rulebook, standings, { name, args });
}
