import { matchEndings } from './match-endings.js';

/** What ends a line in this text. A lone CR counts only where there is no LF; elsewhere it is data. */
export function lineBreakOf(text: string): RegExp {
  return text.includes('\r') && !text.includes('\n') ? /\r\n?|\n/g : /\r?\n/g;
}

/** How a file ends its lines. */
export interface Endings {
  /** The ending that most lines have, if there is any. */
  usual: string | undefined;
  isMixed: boolean;
}

export function endingsOf(text: string): Endings {
  const endings = text.match(lineBreakOf(text)) ?? [];
  const crlfCount = endings.filter((ending) => ending === '\r\n').length;
  const usual = crlfCount * 2 > endings.length ? '\r\n' : endings.find((ending) => ending !== '\r\n');
  return { usual, isMixed: crlfCount > 0 && crlfCount < endings.length };
}

/**
 * Gives `text` the line endings of the `original` that it replaces, which is all or part of a file with these `endings`.
 * Where they are mixed, a line that survives keeps its own, as does one changed in place, and any other gets the usual.
 */
export function withEndingsOf(original: string, text: string, endings: Endings): string {
  const { usual, isMixed } = endings;
  if (usual === undefined || statesEndings(text, endings)) return text;
  const lineBreak = lineBreakOf(usual);
  if (!isMixed) return text.replace(lineBreak, usual);
  const oldEndings = original.match(lineBreak) ?? [];
  const sources = matchEndings(original.split(lineBreak), text.split(lineBreak));
  let index = 0;
  return text.replace(lineBreak, () => oldEndings[sources[index++] ?? -1] ?? usual);
}

/** Tells the model of the choice made for it, since it cannot see line endings. */
export function noteOnEndings(text: string, endings: Endings): string[] {
  if (!endings.isMixed && endings.usual === '\n' && text.includes('\r\n')) {
    return ['The file ends its lines with LF, so each CRLF was written as LF.'];
  }
  if (!endings.isMixed || !text.includes('\n') || statesEndings(text, endings)) return [];
  const usual = endings.usual === '\r\n' ? 'CRLF' : 'LF';
  return [
    `The file mixes line endings: old lines kept theirs, and new ones got ${usual}. ` +
      'To choose them yourself, send text that holds a CRLF.',
  ];
}

/** In a mixed file either ending may be meant, so a text that spells out a CRLF is taken at its word. */
function statesEndings(text: string, { isMixed }: Endings): boolean {
  return isMixed && text.includes('\r\n');
}

/** A stretch of text, from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

/** Every place where `wanted` starts in `text`, overlapping ones too, whatever line endings either has. */
export function findAll(text: string, wanted: string): Span[] {
  const lineBreak = lineBreakOf(text);
  const haystack = text.replace(lineBreak, '\n');
  const needle = wanted.replace(lineBreak, '\n');
  const toStart = offsetsInto(text);
  const toEnd = offsetsInto(text);
  const spans: Span[] = [];
  for (let at = haystack.indexOf(needle); at !== -1; at = haystack.indexOf(needle, at + 1)) {
    spans.push({ start: toStart(at), end: toEnd(at + needle.length) });
  }
  return spans;
}

/** Maps rising offsets that count a CRLF as one character to offsets in `text`. */
function offsetsInto(text: string): (offset: number) => number {
  let counted = 0;
  let position = 0;
  return (offset) => {
    for (; counted < offset; counted++) position += text.startsWith('\r\n', position) ? 2 : 1;
    return position;
  };
}
