import { stripVTControlCharacters } from 'node:util';
import { messageOf, toFault } from '../internal/fault.js';
import { REDACTED, scrub, secretsAmong } from '../internal/secrets.js';
import { excerpt } from '../internal/text.js';
import { isStdio, type ServerConfig, type ServerEntry } from './config.js';

const SHOWN_CHARS = 2000;
/** A shorter value, such as "1" or "on", is no secret, and would match all over a message. */
const MIN_HIDDEN_CHARS = 4;

/** Words a server's fault, for a terminal or a model: without control characters, credentials or the run's `secrets`. */
export function explain(fault: unknown, config: ServerConfig, stderr = '', secrets: readonly string[] = []): string {
  const standIns = standInsFor(config, secrets);
  // Hidden before it is cut, or the cut could leave half of a credential.
  const clean = (text: string): string => hide(printable(text), standIns).trim();
  const reason = excerpt(clean(reasonOf(fault)), SHOWN_CHARS).replace(/\.$/, '');
  const tail = clean(stderr).slice(-SHOWN_CHARS).toWellFormed();
  return tail === '' ? `${reason}.` : `${reason}. The end of its stderr:\n${tail}`;
}

export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** What to show in place of each text. A variable's value gives way to its reference, which says what to mend. */
function standInsFor({ entry, expansions }: ServerConfig, secrets: readonly string[]): Map<string, string> {
  const credentials = [...credentialsOf(entry), ...secrets].filter((each) => scrub(each, [each]) !== each);
  return new Map([
    ...credentials.map((each) => [each, REDACTED] as const),
    ...[...expansions].flatMap(([value, reference]) => spellingsOf(value).map((each) => [each, reference] as const)),
  ]);
}

/** In one pass and longest first, since one text may hold another. In any case, since a URL's host loses its own. */
function hide(text: string, standIns: Map<string, string>): string {
  if (standIns.size === 0) return text;
  const escaped = [...standIns.keys()]
    .sort((a, b) => b.length - a.length)
    .map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return text.replace(new RegExp(escaped.join('|'), 'gi'), (found) => standIns.get(found) ?? REDACTED);
}

/** The ways in which a server may quote a value. Of a URL it may quote only the part that holds the secret. */
function spellingsOf(value: string): string[] {
  const text = printable(value).trim().toWellFormed();
  const url = text.includes('://') && URL.canParse(text) ? new URL(text) : undefined;
  const parts = url ? [url.password, ...secretsAmong([...url.pathname.split('/'), ...url.searchParams.values()])] : [];
  const spellings = [text, encodeURI(text), encodeURIComponent(text), JSON.stringify(text).slice(1, -1), ...parts];
  return spellings.filter((each) => each.length >= MIN_HIDDEN_CHARS);
}

function reasonOf(fault: unknown): string {
  const { message, status } = toFault(fault);
  if (status !== undefined) return `HTTP ${status}: ${message}`;
  // `fetch` says only "fetch failed".
  return fault instanceof Error && fault.cause ? `${message} (${messageOf(fault.cause)})` : message;
}

function credentialsOf(entry: ServerEntry): string[] {
  if (isStdio(entry)) return secretsAmong(Object.values(entry.env ?? {}));
  const headers = Object.values(entry.headers ?? {}).flatMap((value) => [value, value.split(' ').at(-1)]);
  return secretsAmong([...headers, ...new URL(entry.url).searchParams.values()]);
}
