import { type CallbackActorLogic, fromCallback } from 'xstate';
import { anAnswer, type PendingRequest } from '../domain/pending.js';
import { anObject } from '../internal/check.js';
import { toFault } from '../internal/fault.js';
import { copy, toJson } from '../internal/json.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import type { WaitForCommand } from '../machines/actor-types.js';
import type { Workbench } from './workbench.js';

/** Asks `waitFor` once for each request. It outlives `pending`, which is left and entered again for each answer. */
export function waitFor(bench: Pick<Workbench, 'waitFor' | 'secrets'>): CallbackActorLogic<WaitForCommand> {
  return fromCallback(({ receive, sendBack }) => {
    const asked = new Map<string, AbortController>();

    const ask = async (request: PendingRequest, signal: AbortSignal): Promise<void> => {
      const { id } = request;
      try {
        const given = await bench.waitFor?.(copy(request), { signal });
        anObject(given, 'its answer');
        const answer = toJson({ ...given, id: given?.id ?? id });
        anAnswer(answer, 'answer');
        if (answer.id !== id) throw new TypeError(`it answered "${answer.id}" when it was asked "${id}".`);
        sendBack({ type: 'answer', answer: scrub(answer, bench.secrets) });
      } catch (error) {
        sendBack({
          type: 'waitForFailed',
          id,
          error: scrubFault({ ...toFault(error), hook: 'waitFor' }, bench.secrets),
        });
      }
    };
    const keepOnly = (requests: PendingRequest[]): void => {
      for (const [id, controller] of asked) {
        if (requests.some((request) => request.id === id)) continue;
        asked.delete(id);
        controller.abort();
      }
    };

    receive(({ type, requests }) => {
      keepOnly(requests);
      for (const request of type === 'ask' ? requests : []) {
        if (asked.has(request.id)) continue;
        const controller = new AbortController();
        asked.set(request.id, controller);
        void ask(request, controller.signal);
      }
    });
    return () => keepOnly([]);
  });
}
