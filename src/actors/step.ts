import type { AnyActorRef } from 'xstate';
import type { LoopContext } from '../machines/context.js';
import { type RunScope, runIn, scopeOf } from '../machines/scope.js';
import { parentOf } from '../machines/xstate-internals.js';
import type { Run } from '../transcript/run.js';
import type { Services, Step, Work, Wrapper } from './services.js';

export function stepIn(scope: RunScope, run: Run, signal: AbortSignal): Step {
  return { scope, services: scope.services as Services, secrets: scope.policy.secrets, run, signal };
}

/** The step of one of the loop's children. */
export function stepOf({ self, signal }: { self: AnyActorRef; signal: AbortSignal }): Step {
  const context = contextAbove(self);
  return stepIn(scopeOf(context), runIn(context), signal);
}

/** The context of the loop that this actor works for: its parent, unless a provided actor stands between them. */
export function contextAbove(child: AnyActorRef): LoopContext {
  const parent = parentOf(child) as AnyActorRef;
  return (parent.getSnapshot().context as LoopContext | undefined) ?? contextAbove(parent);
}

/** Does a piece of work inside the wrappers that ask for its kind. */
export function wrapped<Kind extends keyof Work>(
  kind: Kind,
  input: Work[Kind]['input'],
  step: Step,
  work: () => Promise<Work[Kind]['output']>,
): Promise<Work[Kind]['output']> {
  const wrap = (inner: typeof work, wrapper: Wrapper): typeof work => {
    const around = wrapper[kind];
    return around ? () => around(input, step, inner) : inner;
  };
  return step.services.wrappers.reduceRight(wrap, work)();
}
