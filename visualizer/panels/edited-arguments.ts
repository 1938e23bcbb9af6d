import { messageOf } from '../../src/internal/fault.js';
import { type Fields, isRecord } from '../../src/internal/json.js';
import { visible } from '../../src/internal/text.js';
import { inexactNumberIn } from '../../src/machines/calls/inexact-numbers.js';

/** Arguments as JSON text to edit. A character that could hide or reorder text is written as its JSON escape. */
export function toEditable(args: Fields): string {
  const escaped = (char: string): string => char.replace(/./gs, (unit) => `\\u${hex(unit)}`);
  return JSON.stringify(args, null, 2).replace(/[^\n -~]/gu, (char) => (visible(char) === char ? char : escaped(char)));
}

function hex(unit: string): string {
  return unit.charCodeAt(0).toString(16).padStart(4, '0');
}

export function readEdit(text: string): { args: Fields; problem?: undefined } | { args?: undefined; problem: string } {
  try {
    const args: unknown = JSON.parse(text);
    if (!isRecord(args)) return { problem: 'The arguments must be a JSON object, in { and }.' };
    const inexact = inexactNumberIn(text);
    return inexact ? { problem: `These arguments cannot be sent: ${inexact}` } : { args };
  } catch (error) {
    return { problem: `This is not JSON: ${messageOf(error)}` };
  }
}
