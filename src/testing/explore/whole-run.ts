import type { Invariant } from '../invariants/index.js';

/** What holds of a run that is seen from its start, and whose tools are known. A recording may lack both. */
export function wholeRunInvariants(idempotentTools: readonly string[]): Invariant[] {
  const noEffectIsRepeated: Invariant = ({ steps }) => {
    const started = new Set<string>();
    for (const step of steps) {
      if (step.type === 'toolYield') started.delete(step.id);
      if (step.type !== 'toolStart' || idempotentTools.includes(step.name)) continue;
      if (started.has(step.id)) return `${step.name} (${step.id}) started twice, and is not idempotent`;
      started.add(step.id);
    }
    return undefined;
  };
  return [noEffectIsRepeated, noEffectIsForgotten, cancelIsHeeded, messageIsHeeded];
}

/** A model that is not told of a call would make it again. */
const noEffectIsForgotten: Invariant = ({ steps, messages }) => {
  const known = new Set(messages.flatMap(({ tool_calls: calls = [] }) => calls.map(({ id }) => id)));
  for (const step of steps) {
    if (step.type === 'toolStart' && !known.has(step.id))
      return `${step.name} (${step.id}) started, and a crash erased it`;
  }
  return undefined;
};

const cancelIsHeeded: Invariant = ({ steps }) => {
  let isCancelled = false;
  for (const { type } of steps) {
    if (type === 'cancel' || type === 'resume' || type === 'start') isCancelled = type === 'cancel';
    if (isCancelled && (type === 'request' || type === 'toolStart')) return `a ${type} followed a cancel`;
  }
  return undefined;
};

/** The message may say to stop. */
const messageIsHeeded: Invariant = ({ steps }) => {
  let isUnread = false;
  for (const step of steps) {
    if (step.type === 'start' || step.type === 'request' || step.type === 'message') isUnread = step.type === 'message';
    if (step.type === 'resume') isUnread = step.unread !== undefined;
    if (isUnread && step.type === 'toolStart') return `${step.name} (${step.id}) started while a message was unread`;
  }
  return undefined;
};
