const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
/** Such as "21.25s", "1m2.5s", "20ms" or "20 seconds". */
const SPAN = /(\d+(?:\.\d+)?) ?(ms|milliseconds?|minutes?|mins?|m|seconds?|secs?|s|hours?|h)(?![a-z])/gi;
/** The quotes may be escaped, since a gateway passes on the error of the server behind it as text. */
const IN_A_FIELD = /retry_?(?:delay|after)(?:_?(ms)|_?seconds)?\\*"\s*:\s*\\*"?(\d+(?:\.\d+)?)s?\\*["\s,}]/i;
const IN_WORDS = new RegExp(`(?:try again|retry) (?:in|after) ((?:${SPAN.source} ?)+)`, 'i');

/** How long the headers of a failed response ask to be left alone. */
export function delayInHeaders(headers: Headers): number | undefined {
  const ms = Number.parseFloat(headers.get('retry-after-ms') ?? '');
  if (ms >= 0) return ms;
  const value = headers.get('retry-after')?.trim() ?? '';
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  // Date.parse would read "-1" as a year.
  const date = /^[A-Za-z]/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/** How long the text of an error asks for. Gemini rounds its field down and its words not, so the longer wins. */
export function delayInBody(text: string): number | undefined {
  const [, isMs, amount = 0] = IN_A_FIELD.exec(text) ?? [];
  let saidMs = 0;
  for (const [, count, unit = ''] of IN_WORDS.exec(text)?.[1]?.toLowerCase().matchAll(SPAN) ?? []) {
    saidMs += Number(count) * (/^(ms|mil)/.test(unit) ? 1 : (UNIT_MS[unit.charAt(0)] ?? 0));
  }
  return Math.ceil(Math.max(Number(amount) * (isMs ? 1 : 1000), saidMs)) || undefined;
}
