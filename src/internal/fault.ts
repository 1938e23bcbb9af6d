import { defined, isRecord } from './json.js';
import { describe } from './text.js';

/** An error as plain data, since an Error in a snapshot would be stored as `{}`. */
export interface Fault {
  name: string;
  message: string;
  /** The HTTP status, if a server gave one. */
  status?: number;
  /**
   * What went wrong, for programs. It can be a server's own error code or finish reason, a system's code such as
   * `ECONNREFUSED`, or the `code` of an error that your own function threw. loopchart itself gives the codes below.
   *
   * - `broken_reply`: A reply did not arrive whole, or could not be read. The loop retries the model call.
   * - `call_as_text`: The model kept writing tool calls as text. Check that the server parses the calls of this model.
   * - `conflict`: Another resume took the stored run over, so this one stopped.
   * - `content_filter`: The model refused to write the summary for a compaction, or the provider filtered that summary.
   * - `context_overflow`: The conversation does not fit the model's context window. Compaction can shorten it.
   * - `empty_reply`: A reply, or the summary for a compaction, was empty. The loop retries the model call.
   * - `history_full`: The history of the run's Temporal workflow is nearly full.
   * - `idle_timeout`: A model call made no progress for `idleTimeoutMs`. The loop retries it.
   * - `invalid_request`: The style `responses` cannot send the model call, because it has audio or because
   *   `requestParams` asks the server to keep state.
   * - `limit_exceeded`: A reply passed one of the `limits`. The message names which.
   * - `no_final_answer`: A reply in the style `responses` had only commentary. The loop retries the model call.
   * - `no_price`: The budget has `maxCost`, and `prices` lacks a model. If that is known before the run starts, you get
   *   a `TypeError` with this code.
   * - `redirect`: The server redirected the model call, and the loop did not follow. Set `baseUrl` to the final
   *   address.
   * - `sdk_missing`: The `openai` package did not load. Install it, or set `transport` to `'fetch'`.
   * - `unsupported_attachment`: A fallback model cannot carry an attachment that is in the conversation.
   * - `unsupported_part`: The style `anthropic` cannot carry a part of a message, such as audio or a text file that is
   *   not UTF-8.
   */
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
