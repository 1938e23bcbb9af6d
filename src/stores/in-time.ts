const STORE_TIMEOUT_MS = 60_000;

/** How long a run that was cancelled or is out of time still waits for its store. */
export const GRACE_MS = 2000;

/** What stops the run that waits. */
export interface Impatience {
  signals?: readonly (AbortSignal | undefined)[];
  timeoutMs?: number;
}

/** A store's call cannot be cancelled, so this is what keeps one that hangs from holding a run for ever. */
export function inTime<T>(call: Promise<T>, { signals = [], timeoutMs = Infinity }: Impatience = {}): Promise<T> {
  return new Promise((resolve, reject) => {
    const timers: ReturnType<typeof setTimeout>[] = [];
    const giveUpIn = (ms: number): void =>
      void timers.push(setTimeout(() => finish(reject, new Error(`the store gave no answer in ${ms} ms`)), ms));
    const hurry = (): void => giveUpIn(GRACE_MS);
    const finish = <Value>(settle: (value: Value) => void, value: Value): void => {
      timers.forEach(clearTimeout);
      for (const signal of signals) signal?.removeEventListener('abort', hurry);
      settle(value);
    };
    giveUpIn(Math.min(STORE_TIMEOUT_MS, timeoutMs + GRACE_MS));
    for (const signal of signals) signal?.addEventListener('abort', hurry);
    if (signals.some((signal) => signal?.aborted)) hurry();
    Promise.resolve(call).then(
      (value) => finish(resolve, value),
      (error: unknown) => finish(reject, error),
    );
  });
}
