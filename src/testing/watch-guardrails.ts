import { Agent } from '../agent/agent.js';
import { type Guardrail, labelOf, type ToolCall } from '../guards/guardrails.js';
import { isPlainObject } from '../internal/json.js';
import type { AgentUnderTest } from './agent-under-test.js';

type Ruling = ReturnType<Guardrail>;

const FIX = 'give `agent` as a function that makes the agent, and its state, anew';

export const permits = (ruling: Ruling): boolean => ruling == null || ruling === '' || ruling === 'allow';

/** Guardrails of the same names, which hand each call to `judge`. */
export function intercepted(
  guardrails: readonly Guardrail[],
  judge: (call: ToolCall, index: number) => Ruling,
): Guardrail[] {
  return guardrails.map(({ name }, index) =>
    Object.defineProperty((call: ToolCall) => judge(call, index), 'name', { value: name }),
  );
}

/**
 * An agent that is not given as a function is shared by many runs. This one is watched for state in its guardrails,
 * through which one run would decide how the next goes. A guardrail's own throw would only deny its call, so the
 * fault waits for `assertStateless`.
 */
export function watchedForState({ agent }: AgentUnderTest): Pick<AgentUnderTest, 'agent'> & {
  assertStateless: () => void;
} {
  if (typeof agent === 'function') return { agent, assertStateless() {} };
  const own = agent.spec.guardrails ?? [];
  const rulings = new Map<string, boolean>();
  let fault: string | undefined;
  const guardrails = intercepted(own, (call, index) => {
    const guardrail = own[index] as Guardrail;
    const key = keyOf(index, call);
    if (key === undefined) return guardrail(call);
    let isPermitted = false;
    try {
      const ruling = guardrail(call);
      isPermitted = permits(ruling);
      return ruling;
    } finally {
      if (rulings.get(key) === !isPermitted)
        fault ??= `${labelOf(guardrail, index)} has both allowed and denied the same call of ${call.name}`;
      rulings.set(key, isPermitted);
    }
  });
  return {
    agent: new Agent(agent.name, { ...agent.spec, guardrails }),
    assertStateless() {
      if (fault) throw new TypeError(`${fault}, so it keeps state from run to run; ${FIX}.`);
    },
  };
}

/** A schema may make values that JSON cannot tell apart, such as two Sets. A call that holds one has no key. */
function keyOf(index: number, { name, args, id, turn }: ToolCall): string | undefined {
  let isFaithful = true;
  const key = JSON.stringify([index, name, args, id, turn], (_, value: unknown) => {
    const isData = ['string', 'number', 'boolean'].includes(typeof value) || value == null;
    if (isData || Array.isArray(value) || isPlainObject(value)) return value;
    isFaithful = false;
    return null;
  });
  return isFaithful ? key : undefined;
}
