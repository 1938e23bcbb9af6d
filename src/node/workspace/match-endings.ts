/** Tells the places between lines apart: the one at `index` follows `lines[index]`. */
type Likeness = (lines: string[], index: number) => string | undefined;

const SAME_NEIGHBOURS: Likeness = (lines, index) => `${lines[index]}\n${lines[index + 1]}`;
const SAME_LINE: Likeness = (lines, index) => lines[index];
const SAME_NEXT_LINE: Likeness = (lines, index) => lines[index + 1];
const SAME_PLACE: Likeness = (_, index) => String(index);

/**
 * For each line break of a changed text, the index of the old break that it continues, if any. A line that is moved
 * takes its break along, and no old break is continued twice.
 */
export function matchEndings(oldLines: string[], lines: string[]): (number | undefined)[] {
  const sources: (number | undefined)[] = Array.from({ length: lines.length - 1 });
  const free = new Set(oldLines.slice(1).keys());
  const claim = (index: number, source: number | undefined): void => {
    if (source !== undefined && free.delete(source)) sources[index] = source;
  };

  // The untouched start and end come first, since a line that repeats is known only by its place.
  for (let index = 0; index < sources.length && lines[index] === oldLines[index]; index++) claim(index, index);
  const growth = lines.length - oldLines.length;
  for (let index = sources.length - 1; index >= 0 && sources[index] === undefined; index--) {
    if (SAME_NEIGHBOURS(lines, index) !== SAME_NEIGHBOURS(oldLines, index - growth)) break;
    claim(index, index - growth);
  }

  for (const keyOf of [SAME_NEIGHBOURS, SAME_LINE, SAME_NEXT_LINE, ...(growth === 0 ? [SAME_PLACE] : [])]) {
    const candidates = new Map<string | undefined, number[]>();
    // Filled from the end, so that `pop` gives them in order.
    for (const source of [...free].reverse()) {
      const key = keyOf(oldLines, source);
      const alike = candidates.get(key) ?? [];
      alike.push(source);
      candidates.set(key, alike);
    }
    for (const [index, source] of sources.entries()) {
      if (source === undefined) claim(index, candidates.get(keyOf(lines, index))?.pop());
    }
  }
  return sources;
}
