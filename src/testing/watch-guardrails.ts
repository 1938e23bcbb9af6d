import { asyncGuardrail, type Guardrail, isAsync, labelOf, type ToolCall } from '../guards/guardrails.js';
import { copy, isPlainObject } from '../internal/json.js';
import { withLazyFields } from '../internal/lazy-fields.js';
import type { AgentUnderTest } from './agent-under-test.js';

export interface Ruling {
  /** The guardrail's position. */
  index: number;
  label: string;
  call: ToolCall;
  isPermitted: boolean;
  /** The fields of the run that it looked at. */
  read: Set<PropertyKey>;
}

/** A copy that adds to `read` the name of each field that is read. `structuredClone` would refuse a Proxy. */
export function spiedOn<Target extends object>(target: Target, read: Set<PropertyKey>): Target {
  const readers = Object.keys(target).map((field) => [field, () => read.add(field) && Reflect.get(target, field)]);
  return withLazyFields({}, Object.fromEntries(readers)) as Target;
}

/** The same guardrail, which tells what it rules. Asking it a second time would upset one that keeps state. */
export function watched(guardrail: Guardrail, index: number, onRuling: (ruling: Ruling) => void): Guardrail {
  const label = labelOf(guardrail, index);
  const watcher: Guardrail = (call, run) => {
    // Copied first, since a guardrail may change its own arguments.
    const ruling: Ruling = { index, label, call: copy(call), isPermitted: false, read: new Set() };
    const ask = (): ReturnType<Guardrail> => guardrail(call, spiedOn(run, ruling.read));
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
}

/**
 * An agent that is not given as a function is shared by many runs, and state in its guardrails would let one run decide
 * how the next goes. A guardrail's own throw would only deny its call, so the fault waits for `assertStateless`.
 */
export function watchForState({ agent }: AgentUnderTest): {
  onRuling: (ruling: Ruling) => void;
  assertStateless: () => void;
} {
  const rulings = new Map<string | undefined, boolean>();
  let fault: string | undefined;
  return {
    onRuling({ index, label, call, isPermitted, read }) {
      // One that looks at what has happened in the run may judge the same call differently in another.
      const key = [...read].some((field) => field !== 'context') ? undefined : keyOf(index, call);
      if (key && rulings.get(key) === !isPermitted)
        fault ??= `${label} has both allowed and denied the same call of ${call.name}`;
      rulings.set(key, isPermitted);
    },
    assertStateless() {
      const fix = 'give `agent` as a function that makes the agent, and its state, anew';
      if (fault && typeof agent !== 'function')
        throw new TypeError(`${fault}, so it keeps state from run to run; ${fix}.`);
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
