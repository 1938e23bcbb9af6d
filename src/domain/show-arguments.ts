import { type Fields, tryParse } from '../internal/json.js';
import { visible } from '../internal/text.js';

/** A call's arguments for whoever approves it: one a line, with nothing cut or hidden, and no two values alike. */
export function showArguments(args: Fields): string[] {
  return Object.entries(args).flatMap(([name, value]) => {
    const label = /^[\w.-]+$/.test(name) ? name : JSON.stringify(name);
    const lines = typeof value === 'string' ? value.split('\n') : [];
    // The bar keeps a line of a text from passing for another argument.
    if (lines.length > 1) return [`${label}:`, ...lines.map((line) => `│ ${line}`)].map(visible);
    return visible(`${label}: ${needsNoQuotes(value) ? value : JSON.stringify(value)}`);
  });
}

/** Whether it is a text whose ends can be seen, and that cannot be taken for a number, a list or the like. */
function needsNoQuotes(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && value === value.trim() && tryParse(value) === undefined;
}
