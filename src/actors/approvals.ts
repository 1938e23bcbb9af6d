import { type CallbackActorLogic, type EventObject, fromCallback } from 'xstate';
import { anAnswer, editsSignOff, NO_ARGUMENTS, type PendingRequest } from '../domain/pending.js';
import { openRequests } from '../guards/approvals.js';
import { anObject } from '../internal/check.js';
import { copy, toJson } from '../internal/json.js';
import { safeFault, scrub } from '../internal/secrets.js';
import type { LoopContext } from '../machines/context.js';
import { scopeOf } from '../machines/scope.js';
import { parentOf } from '../machines/xstate-internals.js';
import { contextAbove } from './step.js';

/** Follows the loop, and asks `waitFor` once for each request that it rests on. */
export const waitFor: CallbackActorLogic<EventObject> = fromCallback(({ self, sendBack }) => {
  const { policy, services } = scopeOf(contextAbove(self));
  const asked = new Map<string, AbortController>();

  const ask = async (request: PendingRequest, signal: AbortSignal): Promise<void> => {
    const { id } = request;
    try {
      const given = await services?.waitFor?.(copy(request), { signal });
      anObject(given, 'its answer');
      const answer = toJson({ ...given, id: given?.id ?? id });
      anAnswer(answer, 'answer');
      if (answer.id !== id) throw new TypeError(`it answered "${answer.id}" when it was asked "${id}".`);
      if (editsSignOff(request, answer)) throw new TypeError(`it gave \`args\`. ${NO_ARGUMENTS}`);
      sendBack({ type: 'answer', answer: scrub(answer, policy.secrets) });
    } catch (error) {
      if (signal.aborted) return;
      sendBack({ type: 'waitForFailed', id, error: { ...safeFault(error, policy.secrets), hook: 'waitFor' } });
    }
  };
  const keepOnly = (requests: PendingRequest[]): void => {
    const open = new Set(requests.map(({ id }) => id));
    for (const [id, controller] of asked) if (!open.has(id) && asked.delete(id)) controller.abort();
  };

  const subscription = parentOf(self)?.subscribe({
    next({ context, value }: { context: LoopContext; value: unknown }) {
      if (asked.size === 0 && value !== 'pending') return;
      const requests = openRequests(context);
      keepOnly(requests);
      for (const request of value === 'pending' ? requests : []) {
        if (asked.has(request.id)) continue;
        const controller = new AbortController();
        asked.set(request.id, controller);
        // A microtask late, for the reason given at `revivable`.
        void Promise.resolve().then(() => (controller.signal.aborted ? undefined : ask(request, controller.signal)));
      }
    },
    error() {},
  });
  return () => {
    subscription?.unsubscribe();
    keepOnly([]);
  };
});
