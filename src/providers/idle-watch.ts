import { brokenReply } from './server-error.js';

/** Aborts one request when its run stops, or when the reply has made no progress for too long. */
export interface IdleWatch {
  /** Race the work against it too, since a custom `fetch` may ignore its signal. */
  readonly signal: AbortSignal;
  /** Notes whether a read moved the reply on. */
  note(hasMoved: boolean): void;
  stop(): void;
}

export function watchIdle(runSignal: AbortSignal, idleTimeoutMs: number): IdleWatch {
  const controller = new AbortController();
  let movedAt = Date.now();

  const onStop = (): void => {
    clearTimeout(timer);
    controller.abort(runSignal.reason);
  };
  const timeLeft = (): number => movedAt + idleTimeoutMs - Date.now();
  const expire = (): void =>
    controller.abort(
      brokenReply(`the server stalled: no progress for idleTimeoutMs (${idleTimeoutMs})`, 'idle_timeout'),
    );
  // Setting a timer for each delta would cost more than reading the delta.
  const check = (): void => {
    if (timeLeft() > 0) timer = setTimeout(check, timeLeft());
    else expire();
  };
  let timer = setTimeout(check, idleTimeoutMs);
  if (runSignal.aborted) onStop();
  else runSignal.addEventListener('abort', onStop);

  return {
    signal: controller.signal,
    note(hasMoved) {
      if (hasMoved) movedAt = Date.now();
      // Keep-alives that are always ready would never let the timer fire.
      else if (timeLeft() <= 0) expire();
    },
    stop() {
      clearTimeout(timer);
      runSignal.removeEventListener('abort', onStop);
    },
  };
}
