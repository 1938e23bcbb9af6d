const STORE_TIMEOUT_MS = 60_000;

/** A store's call cannot be cancelled, so this is what keeps one that hangs from holding a run for ever. */
export function inTime<T>(call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new Error(`the store gave no answer in ${STORE_TIMEOUT_MS} ms`)),
      STORE_TIMEOUT_MS,
    );
    void Promise.resolve(call)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
