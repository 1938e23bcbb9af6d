// Pages served over plain HTTP have no randomUUID, and workflow sandboxes have no crypto.
export function randomId(): string {
  return globalThis.crypto?.randomUUID?.() ?? [1, 2, 3].map(() => Math.random().toString(36).slice(2, 10)).join('');
}
