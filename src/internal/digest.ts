/**
 * Fourteen letters and digits that tell one text from another. It notices a change, and is no defence against a forger.
 * Digests are stored, so the result for a text must never change.
 */
export function digest(text: string): string {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0x9e3779b1);
    high ^= high >>> 13;
  }
  return [low, high].map((half) => (half >>> 0).toString(36).padStart(7, '0')).join('');
}
