import { defined, isRecord } from './json.js';
import { describe } from './text.js';

/** An error as plain data, since an Error in a snapshot would be stored as `{}`. */
export interface Fault {
  name: string;
  message: string;
  /** The HTTP status, if a server gave one. */
  status?: number;
  /** The provider's or the system's own code. */
  code?: string;
}

export function toFault(error: unknown): Fault {
  if (!isRecord(error)) return { name: 'Error', message: typeof error === 'string' ? error : describe(error) };
  const { name, message, status, code } = error;
  return defined({
    name: typeof name === 'string' ? name : 'Error',
    message: typeof message === 'string' && message !== '' ? message : 'an error with no message',
    status: typeof status === 'number' ? status : undefined,
    code: typeof code === 'string' || typeof code === 'number' ? String(code) : undefined,
  });
}

export function messageOf(error: unknown): string {
  return toFault(error).message;
}

/** Whether the same request may succeed later, going by its HTTP status. */
export function isTransientStatus(status: number | undefined): boolean {
  return status !== undefined && (status === 408 || status === 409 || status === 429 || status >= 500);
}
