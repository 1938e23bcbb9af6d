const SLICE_MS = 40;

/** Does long work, whose steps each yield the share that is done, and lets the page draw and take input meanwhile. */
export async function inSlices<Result>(
  steps: Generator<number, Result>,
  show: (share: number) => void,
): Promise<Result> {
  let until = performance.now() + SLICE_MS;
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() < until) continue;
    show(step.value);
    await nextTask();
    until = performance.now() + SLICE_MS;
  }
}

/** Not a timer, since a tab in the background gets only one of those a second. */
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(undefined);
  return new Promise((resolve) => {
    port1.onmessage = resolve;
  }).finally(() => port1.close());
}
