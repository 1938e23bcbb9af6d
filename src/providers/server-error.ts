import { isTransientStatus } from '../internal/fault.js';
import { type Fields, fieldsOf, isRecord } from '../internal/json.js';
import { excerpt } from '../internal/text.js';
import type { Usage } from '../transcript/reply.js';
import { ModelError } from './model-error.js';
import { delayInBody } from './retry-delay.js';

/** How servers say that the conversation does not fit the context window. */
const OVERFLOW_PHRASES = [
  'context[_ ](length|size|window|limit|overflow)',
  'maximum (context|(prompt|model|sequence) length)',
  '(prompt|input|conversation) (is )?too long',
  'exceeded model token limit',
  'range of input length',
  'maximum (allowed )?input length',
  'exceeds the maximum number of tokens',
  'reduce the length of the messages',
  '(input|prompt) token count.{0,40} exceeds',
  'input tokens exceed',
  'max_prompt_tokens_exceeded',
  'prompt exceeds max',
  '`inputs` (tokens \\+ `max_new_tokens` must be|must have less than)',
  'too many (input )?tokens',
  'token limit exceeded',
];
const OVERFLOW = new RegExp(OVERFLOW_PHRASES.join('|'), 'i');
/** A limit on tokens over time is told in much the same words, and not always with a 429. */
const THROTTLED = /rate.?limit|throttl|quota|please wait|per (min|hour|day)/i;
/** Groq answers 400 when the model, not the request, was at fault. */
const BAD_SAMPLE = /tool_use_failed|json_validate_failed/;
const OUT_OF_CREDIT = /insufficient_quota|billing/i;
const TRANSIENT =
  /rate_?limit|too_many_requests|overloaded|server_error|api_error|internal|unavailable|timeout|resource_exhausted/i;
const PERMANENT =
  /image_|data_residency|invalid|authentication|permission|not_found|too_large|bad_?request|unsupported/i;

const FETCH_TIMED_OUT = "fetch gave up before idleTimeoutMs; raise its dispatcher's headersTimeout and bodyTimeout";

/**
 * Classifies an error that a server sent: in a failed response, in a 200 body or inside a stream.
 * Without an HTTP status it goes by the error's own code, and an error that has none is worth another try.
 */
export function serverError(body: unknown, httpStatus?: number, headerDelayMs?: number): ModelError {
  const fields = errorFields(body);
  const said = [fields.message, fields.detail].find((value) => value != null && value !== '') ?? body;
  const raw = isRecord(fields.metadata) && typeof fields.metadata.raw === 'string' ? ` (${fields.metadata.raw})` : '';
  const message = ((typeof said === 'string' ? said : JSON.stringify(said)) + raw).trim() || '(no message)';
  const codes = [fields.code, fields.status_code, fields.status, fields.type].filter(isCode).map(String);
  const status = httpStatus ?? codes.map(Number).find((code) => code >= 400 && code < 600);
  const labels = codes.join(' ');

  const words = `${labels} ${excerpt(message, 2000)}`;
  if (status !== 429 && OVERFLOW.test(words) && !THROTTLED.test(words)) {
    const overflow = `context overflow: the conversation does not fit the model's context window. ${message}`;
    return new ModelError(overflow, { status, code: 'context_overflow', retryable: false });
  }
  const isTransient =
    status === undefined ? TRANSIENT.test(labels) || !PERMANENT.test(labels) : isTransientStatus(status);
  const retryable = (isTransient || BAD_SAMPLE.test(labels)) && !OUT_OF_CREDIT.test(labels);
  const retryAfterMs = headerDelayMs ?? delayInBody(typeof body === 'string' ? body : JSON.stringify(body));
  return new ModelError(status ? `${status} ${message}` : message, { status, code: codes[0], retryable, retryAfterMs });
}

/** Whether a body or an event that came with status 200 is an error. */
export function isErrorBody({ error, object, type }: Fields): boolean {
  const hasError = isRecord(error) ? Object.values(error).some(Boolean) : Boolean(error);
  return hasError || object === 'error' || type === 'error';
}

/** A reply that did not arrive whole, or cannot be read. Another try may go better. */
export function brokenReply(message: string, code = 'broken_reply', usage?: Usage): ModelError {
  return new ModelError(message, { code, retryable: true, usage });
}

export function overflowDuringReply(usage: Usage): ModelError {
  const message = "context overflow: the model's context window filled up during the reply";
  return new ModelError(message, { code: 'context_overflow', usage });
}

/** The error of a connection that failed. `fetch` says only "fetch failed", and keeps the reason in `cause`. */
export function connectionError(error: unknown, baseUrl: string): ModelError {
  let root: Fields = isRecord(error) ? error : { message: String(error) };
  for (let depth = 0; depth < 5 && isRecord(root.cause); depth++) root = root.cause;
  const code = typeof root.code === 'string' ? root.code : undefined;
  const reason = typeof root.message === 'string' && root.message !== '' ? root.message : (code ?? 'no reason given');
  const advice = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code ?? '') ? ` (${FETCH_TIMED_OUT})` : '';
  return new ModelError(`the connection to ${new URL(baseUrl).origin} failed: ${reason}${advice}`, {
    code,
    retryable: true,
  });
}

function errorFields(body: unknown): Fields {
  // Gemini wraps its error in a list.
  const outer = fieldsOf(Array.isArray(body) ? body[0] : body);
  if (isRecord(outer.error)) return outer.error;
  return typeof outer.error === 'string' ? { message: outer.error, ...outer } : outer;
}

function isCode(value: unknown): boolean {
  return typeof value === 'number' || (typeof value === 'string' && value !== '' && value !== 'error');
}
