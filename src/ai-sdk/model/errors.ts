import { messageOf } from '../../internal/fault.js';
import { type Fields, fieldsOf, tryParse } from '../../internal/json.js';
import { ModelError } from '../../providers/model-error.js';
import { delayInHeaders } from '../../providers/retry-delay.js';
import { brokenReply, connectionError, serverError } from '../../providers/server-error.js';

/** The reply could not be read. These are told by name, since the model may come from another copy of the AI SDK. */
const UNREADABLE = /^AI_(JSONParse|TypeValidation|InvalidResponseData|EmptyResponseBody|NoContentGenerated)Error$/;

/** Classifies what a model threw, or sent in its stream, as the built-in styles would. */
export function toModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  const fields = fieldsOf(error);
  const { name, statusCode, isRetryable, url, cause } = fields;
  if (typeof statusCode === 'number' && statusCode >= 400) return refusal(fields, statusCode);
  if (name === 'AI_APICallError') {
    const hasNoResponse = statusCode === undefined && URL.canParse(url as string);
    if (hasNoResponse && cause) return connectionError(cause, url as string);
    return isRetryable === false && hasNoResponse ? new ModelError(messageOf(error)) : brokenReply(messageOf(error));
  }
  if (UNREADABLE.test(String(name))) return brokenReply(messageOf(error));
  // What a server says in a stream is passed on as plain data.
  if (!(error instanceof Error) || isRetryable !== undefined) return serverError(bodyOf(fields) ?? error);
  // `fetch` reports a connection that failed or broke as a TypeError with a cause.
  if (error instanceof TypeError && cause) return brokenReply(`the connection failed: ${messageOf(cause)}`);
  return new ModelError(error.message, { code: error.name });
}

function refusal(fields: Fields, status: number): ModelError {
  const headers = new Headers(fields.responseHeaders as Record<string, string> | undefined);
  return serverError(bodyOf(fields), status, delayInHeaders(headers));
}

function bodyOf({ responseBody, message, code, type }: Fields): unknown {
  if (typeof responseBody === 'string' && responseBody !== '') return tryParse(responseBody) ?? responseBody;
  return message === undefined ? undefined : { message, code, type };
}
