import { Agent } from '../agent/agent.js';
import { asyncGuardrail, type Guardrail, isAsync, labelOf, type ToolCall } from '../guards/guardrails.js';
import { copy, isPlainObject } from '../internal/json.js';
import type { Run } from '../transcript/run.js';
import { type AgentUnderTest, agentOf } from './agent-under-test.js';

type AgentSource = AgentUnderTest['agent'];

export interface Ruling {
  /** The guardrail's position. */
  index: number;
  label: string;
  call: ToolCall;
  isPermitted: boolean;
  /** It looked at what had happened in the run, and so may judge the same call differently in another. */
  hasReadRun: boolean;
}

export const guardrailLabels = ({ guardrails = [] }: Agent['spec']): string[] => guardrails.map(labelOf);

/** The same agent, or function that makes one, with other guardrails. */
export async function withGuardrails(
  source: AgentSource,
  change: (guardrails: readonly Guardrail[]) => Guardrail[],
): Promise<AgentSource> {
  const make = async (): Promise<Agent> => {
    const { name, spec } = await agentOf({ agent: source });
    return new Agent(name, { ...spec, guardrails: change(spec.guardrails ?? []) });
  };
  return typeof source === 'function' ? make : make();
}

/** The same agent, whose guardrails tell what they rule. Asking them a second time would upset one that keeps state. */
export function watched(source: AgentSource, onRuling: (ruling: Ruling) => void): Promise<AgentSource> {
  const watch = (guardrail: Guardrail, index: number): Guardrail => {
    const watcher: Guardrail = (call, run) => {
      // Copied first, since a guardrail may change its own arguments.
      const ruling = {
        index,
        label: labelOf(guardrail, index),
        call: copy(call),
        isPermitted: false,
        hasReadRun: false,
      };
      const get = (target: Run, field: keyof Run): unknown => {
        ruling.hasReadRun ||= field !== 'context';
        return target[field];
      };
      const ask = (): ReturnType<Guardrail> => guardrail(call, new Proxy(run, { get }));
      const note = (said: ReturnType<Guardrail>): typeof said => {
        // The loop's own reading is not shared, or a fault in it would hide from those who check it.
        ruling.isPermitted = said == null || said === '' || said === 'allow';
        return said;
      };
      if (isAsync(guardrail))
        return Promise.resolve()
          .then(ask)
          .then(note)
          .finally(() => onRuling(ruling)) as never;
      try {
        return note(ask());
      } finally {
        onRuling(ruling);
      }
    };
    Object.defineProperty(watcher, 'name', { value: guardrail.name });
    return isAsync(guardrail) ? asyncGuardrail(watcher) : watcher;
  };
  return withGuardrails(source, (own) =>
    own.map((each, index) => (typeof each === 'function' ? watch(each, index) : each)),
  );
}

/**
 * An agent that is not given as a function is shared by many runs. This one is watched for state in its guardrails,
 * through which one run would decide how the next goes. A guardrail's own throw would only deny its call, so the
 * fault waits for `assertStateless`.
 */
export async function watchedForState(
  source: AgentSource,
): Promise<{ agent: AgentSource; assertStateless: () => void }> {
  const rulings = new Map<string | undefined, boolean>();
  let fault: string | undefined;
  const compare = ({ index, label, call, isPermitted, hasReadRun }: Ruling): void => {
    const key = hasReadRun ? undefined : keyOf(index, call);
    if (key && rulings.get(key) === !isPermitted)
      fault ??= `${label} has both allowed and denied the same call of ${call.name}`;
    rulings.set(key, isPermitted);
  };
  return {
    agent: typeof source === 'function' ? source : await watched(source, compare),
    assertStateless() {
      const fix = 'give `agent` as a function that makes the agent, and its state, anew';
      if (fault) throw new TypeError(`${fault}, so it keeps state from run to run; ${fix}.`);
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
