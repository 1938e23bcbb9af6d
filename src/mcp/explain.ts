import { stripVTControlCharacters } from 'node:util';
import { messageOf, toFault } from '../internal/fault.js';
import { REDACTED, scrub, secretsAmong } from '../internal/secrets.js';
import { excerpt } from '../internal/text.js';
import { isStdio, type ServerConfig, type ServerEntry } from './config.js';

const SHOWN_CHARS = 2000;
/** A shorter value, such as "1" or "on", is no secret, and would match all over a message. */
const MIN_HIDDEN_CHARS = 4;

/** Words a server's fault, for a terminal or a model: without control characters or the entry's credentials. */
export function explain(fault: unknown, { entry, expansions }: ServerConfig, stderr = ''): string {
  // Scrubbed before it is cut, or the cut could leave half of a credential.
  const clean = (text: string): string => scrub(unexpand(printable(text), expansions), credentialsOf(entry)).trim();
  const reason = excerpt(clean(reasonOf(fault)), SHOWN_CHARS).replace(/\.$/, '');
  const tail = clean(stderr).slice(-SHOWN_CHARS).toWellFormed();
  return tail === '' ? `${reason}.` : `${reason}. The end of its stderr:\n${tail}`;
}

export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Puts each reference back in place of its value, so that a message says which variable it is about. */
function unexpand(text: string, expansions: ServerConfig['expansions']): string {
  const references = new Map(
    [...expansions].flatMap(([value, reference]) =>
      spellingsOf(value).map((each) => [each.toLowerCase(), reference] as const),
    ),
  );
  const hidden = [...expansions.keys()].flatMap(spellingsOf).sort((a, b) => b.length - a.length);
  if (hidden.length === 0) return text;
  // In any case, since a URL's host is put in lower case.
  const pattern = new RegExp(hidden.map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'gi');
  return text.replace(pattern, (found) => references.get(found.toLowerCase()) ?? REDACTED);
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
