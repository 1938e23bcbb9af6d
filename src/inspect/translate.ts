import type { AnyActor, AnyEventObject, AnyMachineSnapshot, AnyStateMachine, InspectionEvent } from 'xstate';
import { toDefinition } from '../diagram/definition.js';
import { transitionIds } from '../diagram/graph.js';
import { attempt } from '../internal/attempt.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { type Fields, isRecord } from '../internal/json.js';
import { randomId } from '../internal/random-id.js';
import type { CallModelInput } from '../machines/actor-types.js';
import type { LoopContext } from '../machines/context.js';
import type { StartInput } from '../machines/events.js';
import { isLoop } from '../machines/is-loop.js';
import { inputOf, machineOf, parentOf, transitionsOf } from '../machines/xstate-internals.js';
import type { RuleChange } from '../rules/consult.js';
import { aliasFor } from './aliases.js';
import { type CompactOptions, compact } from './compact.js';
import { type LoopFollower, loopFollowers } from './follow-loop.js';
import { type InspectedEvent, type InspectedPayload, type InspectedSnapshot, PROTOCOL_VERSION } from './protocol.js';
import { ruleActorAfter, stopRuleActors } from './rule-actors.js';

type Body<Each = InspectedEvent> = Each extends InspectedEvent
  ? Omit<Each, '_version' | 'id' | 'createdAt' | 'sessionId' | 'rootId'>
  : never;

/**
 * Gets each event, and the live actor that it tells of. Where the event leaves out what Stately's observer would send,
 * `inFull` gives those fields whole, once the actor has a snapshot.
 */
export type Sink = (event: InspectedEvent, actor: AnyActor, inFull?: () => Fields) => void;

/** What has been sent of one actor. */
interface Told {
  rootId: string;
  snapshot?: unknown;
  loop?: LoopFollower;
}

/** A snapshot is sent at each step, so its texts are kept shorter than those of the events that carry them once. */
const SNAPSHOT_TEXT_CHARS = 500;

/**
 * An XState inspection observer that speaks the Stately protocol. Unlike Stately's own, it works at once rather than
 * on a timer, turns microsteps into snapshots so that transient states show, and sends a transcript only once.
 */
export function translator(sink: Sink, options: CompactOptions): (event: InspectionEvent) => void {
  const prefix = randomId().slice(0, 8);
  const briefly = { ...options, maxTextChars: Math.min(options.maxTextChars, SNAPSHOT_TEXT_CHARS) };
  const seen = new WeakMap<AnyActor, Told>();
  const followLoop = loopFollowers(options);
  let count = 0;

  const idOf = (actor: { sessionId: string }): string => `${prefix}:${actor.sessionId}`;
  const copyOf = (actor: AnyActor, value: unknown, how = briefly): Fields =>
    compact(
      value,
      how,
      isLoop(machineOf(actor)) ? { alias: (id) => aliasFor(actor, id), secrets: secretsOf(actor) } : {},
    ) as Fields;
  const send = (actor: AnyActor, body: Body, inFull?: () => Fields): void => {
    const rootId = seen.get(actor)?.rootId ?? idOf(actor);
    const envelope = {
      _version: PROTOCOL_VERSION,
      id: `${prefix}:${count++}`,
      createdAt: String(Date.now()),
      sessionId: idOf(actor),
      rootId,
    };
    sink({ ...body, ...envelope }, actor, inFull);
  };
  const tell = (actor: AnyActor, events: InspectedPayload[] = []): void => {
    for (const event of events) send(actor, { type: '@xstate.event', event, emitted: true });
  };
  const snapshotOf = (actor: AnyActor, { status, value, context, input, output, error }: Fields): InspectedSnapshot =>
    ({ ...copyOf(actor, { context, input, output, error }), status, value }) as InspectedSnapshot;

  const introduce = (actor: AnyActor): void => {
    const parent = parentOf(actor) as AnyActor | undefined;
    const machine = machineOf(actor);
    const loop = isLoop(machine) ? followLoop(actor) : undefined;
    seen.set(actor, { rootId: (parent && seen.get(parent)?.rootId) ?? idOf(actor), loop });
    const name = actor.id === actor.sessionId && machine ? machine.id : actor.id;
    const definition = machine ? definitionText(machine) : JSON.stringify({ id: name });
    // The actor has no snapshot yet.
    const input = compact(withoutOwnContext(actor, inputOf(actor)), briefly, loop && { secrets: secretsOf(actor) });
    const snapshot = { status: 'active', input } as const;
    const extras = { ...(parent && { parentId: idOf(parent) }), ...(options.redact && { isRedacted: true as const }) };
    send(actor, { type: '@xstate.actor', name, definition, snapshot, ...extras }, () => {
      const first = actor.getSnapshot() as Fields;
      return { snapshot: { ...snapshotOf(actor, first), ...structureOf(first) } };
    });
    actor.on('*', (event: AnyEventObject) => ignoreFailure(() => onEmitted(actor, event)));
  };

  const onEmitted = (actor: AnyActor, event: AnyEventObject): void => {
    const parent = parentOf(actor) as AnyActor;
    const caller = actor.id === 'callModel' && event.type === 'request' && seen.get(parent)?.loop;
    if (caller) return tell(parent, [caller.onModelCall(event.request as CallModelInput)]);
    const isDelta = event.type === 'text' || event.type === 'reasoning';
    if (event.type === 'state' || (isDelta && options.redact)) return;
    const payload = copyOf(actor, event, options) as InspectedPayload;
    const isRuleChange = event.type === 'rule' && isLoop(machineOf(actor));
    // It goes in the rule's own snapshot, where none of its fields can pass for the loop's and escape `redact`.
    if (isRuleChange) delete payload.context;
    tell(actor, [payload]);
    if (isRuleChange) showRule(actor, event as AnyEventObject & RuleChange);
  };

  const showRule = (loop: AnyActor, change: RuleChange): void => {
    const shown = ruleActorAfter(loop, change);
    if (!shown) return;
    if (!seen.has(shown)) introduce(shown);
    const event = { type: change.event ?? 'xstate.init' };
    if (change.event) send(shown, { type: '@xstate.event', event, sourceId: idOf(loop) });
    onSnapshot(shown, shown.getSnapshot() as Fields, event);
  };

  const onSnapshot = (actor: AnyActor, snapshot: Fields, event: AnyEventObject, transitions?: string[]): void => {
    const state = seen.get(actor);
    if (!state || event.type === 'deltas' || (state.snapshot === snapshot && !transitions?.length)) return;
    state.snapshot = snapshot;
    // A loop that failed on its input has no context of its own.
    const context = snapshot.context as LoopContext | undefined;
    if (context?.scope) tell(actor, state.loop?.beforeSnapshot(context));
    const shown = snapshotOf(actor, snapshot);
    // The event's payload has been sent already.
    const step = { event: { type: event.type }, snapshot: shown, ...(transitions && { transitions }) };
    const inFull = (): Fields => ({
      event: copyOf(actor, withoutOwnContext(actor, event)),
      snapshot: { ...shown, ...structureOf(snapshot) },
    });
    send(actor, { type: '@xstate.snapshot', ...step }, inFull);
    if (context?.scope) tell(actor, state.loop?.afterSnapshot(context));
  };

  const translate = (inspected: InspectionEvent): void => {
    const actor = inspected.actorRef as AnyActor;
    if (!seen.has(actor)) introduce(actor);
    if (inspected.type === '@xstate.snapshot') {
      const rules = inspected.snapshot.status === 'active' ? [] : stopRuleActors(actor);
      for (const rule of rules) onSnapshot(rule, rule.getSnapshot() as Fields, { type: 'xstate.stop' });
      onSnapshot(actor, inspected.snapshot, inspected.event);
    }
    if (inspected.type === '@xstate.microstep') {
      const ids = transitionIds(machineOf(actor) as AnyStateMachine);
      const taken = transitionsOf(inspected).flatMap((transition) => ids.get(transition) ?? []);
      onSnapshot(actor, inspected.snapshot, inspected.event, taken);
    }
    if (inspected.type === '@xstate.event' && inspected.event.type !== 'deltas') {
      const { event, sourceRef } = inspected;
      const payload = copyOf(actor, withoutOwnContext(actor, event)) as InspectedPayload;
      send(actor, { type: '@xstate.event', event: payload, ...(sourceRef && { sourceId: idOf(sourceRef) }) });
    }
  };
  return (inspected) => ignoreFailure(() => translate(inspected));
}

/** The rest of a machine's snapshot, as JSON. It holds the chart's own words, and no data. */
function structureOf(snapshot: Fields): Fields {
  if (!snapshot.machine) return {};
  const { children, historyValue, tags } = snapshot as unknown as AnyMachineSnapshot;
  const actors = Object.entries<AnyActor | undefined>(children).map(([id, child]) => [id, child?.toJSON()]);
  const history = Object.entries(historyValue).map(([key, states]) => [key, states.map(({ id }) => ({ id }))]);
  return { children: Object.fromEntries(actors), historyValue: Object.fromEntries(history), tags: [...tags] };
}

/** Until a loop has a context, its credentials are known only if its host has put its policy in the input. */
function secretsOf(loop: AnyActor): readonly string[] | undefined {
  // XState's development build throws for an actor that has no snapshot yet.
  const context = attempt(() => loop.getSnapshot().context) as LoopContext | undefined;
  const provisions = context?.scope ?? (inputOf(loop) as StartInput | undefined)?.provisions;
  return provisions?.value.policy?.secrets;
}

/** A loop's input, or an event that it gets, less the user's `context`. */
function withoutOwnContext(actor: AnyActor, value: unknown): unknown {
  if (!isLoop(machineOf(actor)) || !isRecord(value)) return value;
  const { context: _, ...rest } = value;
  return value.type === 'xstate.init' ? { ...rest, input: withoutOwnContext(actor, value.input) } : rest;
}

const definitions = new WeakMap<object, string>();

function definitionText(machine: AnyStateMachine): string {
  const text = definitions.get(machine.config) ?? JSON.stringify(toDefinition(machine));
  definitions.set(machine.config, text);
  return text;
}
