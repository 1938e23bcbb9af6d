import { ignoreFailure } from './ignore-failure.js';

/** Tells of something that works, but likely not as it was meant. */
export type Warn = (message: string) => void;

const toConsole = (message: string): void => console.warn(`loopchart: ${message}`);

const heard = new WeakMap<object, Set<string>>();

/** A listener hears each warning once, though a server may build the same loop for every request. */
export function warnOnce(listener: (message: string) => unknown = toConsole): Warn {
  return (message) => {
    const messages = heard.get(listener) ?? new Set();
    if (messages.has(message)) return;
    heard.set(listener, messages.add(message));
    ignoreFailure(() => listener(message));
  };
}
