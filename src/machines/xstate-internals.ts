// XState has no public way to do what is here. All use of its private fields stays in this file.
import type {
  AnyActor,
  AnyActorLogic,
  AnyActorRef,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyStateNode,
  AnyTransitionDefinition,
  fromPromise,
  InspectionEvent,
} from 'xstate';

export function parentOf(actor: AnyActorRef): AnyActorRef | undefined {
  return actor._parent;
}

/** An actor's machine, if it has one. Unlike its snapshot's, this can be asked during a step. */
export function machineOf(actor: AnyActorRef): AnyStateMachine | undefined {
  const { logic } = actor as AnyActor;
  return logic && 'root' in logic ? (logic as AnyStateMachine) : undefined;
}

/** `stop()` refuses an actor that has a parent, so this sends what it, or a parent's `stopChild`, would. */
export function stopActor(actor: AnyActorRef): void {
  if (parentOf(actor)) actor.send({ type: 'xstate.stop' });
  else actor.stop();
}

export function transitionsOf(step: InspectionEvent & { type: '@xstate.microstep' }): AnyTransitionDefinition[] {
  return step._transitions;
}

export function activeStatesOf(snapshot: AnyMachineSnapshot): AnyStateNode[] {
  return snapshot._nodes;
}

/** All that an inspector reads of a child actor, for a machine that is never run. It takes no events and emits none. */
export function standInActor(
  logic: AnyStateMachine,
  id: string,
  parent: AnyActor,
  getSnapshot: () => unknown,
): AnyActor {
  const sessionId = `${parent.sessionId}:${id}`;
  return { logic, id, sessionId, _parent: parent, getSnapshot, on() {}, send() {} } as unknown as AnyActor;
}

/** The function that `fromPromise` made this logic of. */
export function workOf(logic: AnyActorLogic): Parameters<typeof fromPromise>[0] {
  return logic.config as Parameters<typeof fromPromise>[0];
}

export type Scheduler = AnyActorRef['system']['scheduler'];

/** Takes over the timers of an actor that someone else has created, and so given its clock. */
export function replaceScheduler({ system }: AnyActorRef, replace: (own: Scheduler) => Scheduler): void {
  system.scheduler = replace(system.scheduler);
}

/** The `input` that an actor was created with. A restored actor's logic is not given it. */
export function inputOf(actor: AnyActorRef): unknown {
  return (actor as AnyActor).options?.input;
}
