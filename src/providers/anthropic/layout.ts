import type { Fields } from '../../internal/json.js';

/**
 * The order of a reply's blocks. A number stands for that many characters of the message's text,
 * and `'call'` for its next call, so neither is stored twice. Any other block, such as thinking, is kept as it came.
 */
export type Layout = (number | 'call' | Fields)[];

/** Puts a message's text and calls back among the blocks that came with them, even if either was rewritten since. */
export function arrange<Call>(layout: Layout, text: string, calls: Call[]): (string | Call | Fields)[] {
  const length = layout.reduce<number>((sum, slot) => (typeof slot === 'number' ? sum + slot : sum), 0);
  let textAt = 0;
  let callAt = 0;
  const placed = layout.flatMap((slot): (string | Call | Fields)[] => {
    if (slot === 'call') return calls.slice(callAt, ++callAt);
    if (typeof slot !== 'number') return [slot];
    const start = textAt;
    // Text that has changed goes whole into its first place.
    textAt = length === text.length ? start + slot : text.length;
    return [text.slice(start, textAt)];
  });
  return [...placed, text.slice(textAt), ...calls.slice(callAt)];
}
