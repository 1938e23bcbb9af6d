// XState's own persisted snapshot starts its promise actors again, which would run a tool twice. So a loop persists as
// its checkpoint, and is restored as a resume is.
import type { AnyActorScope, AnyEventObject, AnyMachineSnapshot, Snapshot, StateValue } from 'xstate';
import { toFault } from '../internal/fault.js';
import { copy, defined } from '../internal/json.js';
import { Opaque } from '../internal/opaque.js';
import type { LoopContext } from '../machines/context.js';
import type { MachineEvent, StartInput } from '../machines/events.js';
import type { LoopChart } from '../machines/loop.js';
import { checkpointOf, type SavedRun } from '../machines/saving/to-checkpoint.js';
import type { Provisions } from '../machines/scope.js';
import { initialContext } from '../machines/starting/initial-context.js';
import { inputOf } from '../machines/xstate-internals.js';
import { ResumeError } from '../stores/resume-error.js';
import type { Store } from '../stores/store.js';
import { type Loaded, loadRun } from './load-checkpoint.js';

/** The checkpoint carries the version. A run that has not begun has none, and keeps its input. */
type Persisted = Snapshot<unknown> & { value: StateValue; input: StartInput };

/** A restored actor whose store has yet to say where its run stands. It keeps the events that come meanwhile. */
interface Loading {
  input: StartInput;
  events: AnyEventObject[];
  cancelled: AbortController;
  isAsked?: true;
}

type LoadEnded = { type: typeof LOAD_ENDED; result: Opaque<PromiseSettledResult<Loaded | undefined>> };
const LOAD_ENDED = 'loadEnded';

/** Makes `getPersistedSnapshot` safe for this machine: alone, under any parent, and after `provide`. */
export function persistingAsCheckpoint(machine: LoopChart, provisions: Provisions): LoopChart {
  const store = provisions.services?.store;
  const transition = machine.transition.bind(machine);
  const start = machine.start.bind(machine);
  const provide = machine.provide.bind(machine);
  const loading = new WeakMap<object, Loading>();

  function restoreSnapshot(persisted: Persisted, scope: AnyActorScope): unknown {
    if (!persisted.input) throw new ResumeError('corrupt', NOT_OURS);
    const input = { ...persisted.input, context: (inputOf(scope.self) as StartInput | undefined)?.context };
    const isAtWork = persisted.status === 'active' || persisted.status === 'stopped';
    if (isAtWork && !(store && input.checkpoint)) return machine.getInitialSnapshot(scope, input);
    // This snapshot starts nothing. It keeps only the top-level state, since a deploy may have removed one within.
    const { output, error } = persisted;
    const value = typeof persisted.value === 'string' ? persisted.value : 'running';
    const status = isAtWork ? 'active' : persisted.status;
    const still = machine.resolveState({
      value,
      status,
      output,
      error,
      context: initialContext(input, provisions),
    } as never);
    if (isAtWork) loading.set(scope.self, { input, events: [], cancelled: new AbortController() });
    return still;
  }

  return Object.assign(machine, {
    getPersistedSnapshot,
    restoreSnapshot,
    provide: (implementations: never) => persistingAsCheckpoint(provide(implementations), provisions),

    start(snapshot: never, { self }: AnyActorScope) {
      const load = loading.get(self);
      if (!load) return start(snapshot);
      if (load.isAsked) return;
      load.isAsked = true;
      const { runId, agent } = load.input.checkpoint as SavedRun;
      const stored = loadRun(store as Store, runId, agent, { signals: [load.cancelled.signal] });
      void Promise.allSettled([stored]).then(([result]) => {
        if (self.getSnapshot().status === 'active') self.send({ type: LOAD_ENDED, result: new Opaque(result) });
      });
    },

    transition(snapshot: never, event: MachineEvent | LoadEnded | { type: 'xstate.stop' }, scope: AnyActorScope) {
      const load = loading.get(scope.self);
      if (!load || event.type === 'xstate.stop') return transition(snapshot, event as MachineEvent, scope);
      if (event.type !== LOAD_ENDED) {
        load.events.push(event);
        if (event.type === 'cancel') load.cancelled.abort();
        return snapshot;
      }
      loading.delete(scope.self);
      const result = event.result.value;
      if (result.status === 'rejected') throw result.reason;
      const isCancelled = load.cancelled.signal.aborted;
      const first = machine.getInitialSnapshot(scope, { ...latestOf(load.input, result.value), isCancelled });
      const take = (before: typeof first, next: AnyEventObject) =>
        before.status === 'active' ? transition(before, next as MachineEvent, scope) : before;
      return load.events.reduce(take, first);
    },
  });
}

const NOT_OURS =
  'This is no persisted snapshot of a loop, or it is from release 0.1, whose snapshots cannot be restored safely; ' +
  'go on from a checkpoint or a store.';

/** An actor that failed to restore has only a status and an error. */
function getPersistedSnapshot({ status, value, output, error: thrown, context = {} }: AnyMachineSnapshot): Persisted {
  const error = status === 'error' ? toFault(thrown) : undefined;
  const { attempts = 0, runId, model, stream, messages } = context as Partial<LoopContext>;
  const start =
    attempts > 0 ? { checkpoint: checkpointOf(context) } : { runId, model: model || undefined, history: messages };
  return copy(defined({ status, value, output, error, input: defined({ ...start, stream }) })) as Persisted;
}

/** The store wins over a snapshot that it has moved on from. One that it has not may hold a step more. */
function latestOf(input: StartInput, loaded: Loaded | undefined): StartInput {
  const own = input.checkpoint as SavedRun;
  if (!loaded) return { ...input, checkpoint: { ...own, seq: 0 } };
  const checkpoint = loaded.checked.seq === own.seq ? own : loaded.checked;
  return { ...input, checkpoint, provisions: new Opaque(loaded) };
}
