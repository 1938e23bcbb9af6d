import { stripVTControlCharacters } from 'node:util';
import { messageOf, toFault } from '../internal/fault.js';
import { scrub, secretsAmong } from '../internal/secrets.js';
import { excerpt } from '../internal/text.js';
import { isStdio, type ServerEntry } from './config.js';

const SHOWN_CHARS = 2000;

/** Words a server's fault, for a terminal or a model: without control characters or the entry's credentials. */
export function explain(fault: unknown, entry: ServerEntry, stderr = ''): string {
  // Scrubbed before it is cut, or the cut could leave half of a credential.
  const clean = (text: string): string => scrub(printable(text), credentialsOf(entry)).trim();
  const reason = excerpt(clean(reasonOf(fault)), SHOWN_CHARS).replace(/\.$/, '');
  const tail = clean(stderr).slice(-SHOWN_CHARS).toWellFormed();
  return tail === '' ? `${reason}.` : `${reason}. The end of its stderr:\n${tail}`;
}

export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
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
