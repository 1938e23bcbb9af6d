import { isThenable } from './text.js';

/** Calls a listener and drops its failure, thrown or rejected: watching must never change a run. */
export function ignoreFailure(listen: () => unknown): void {
  try {
    const returned = listen();
    if (isThenable(returned)) returned.then(undefined, () => {});
  } catch {
    // Dropped, as above.
  }
}
