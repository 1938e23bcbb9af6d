import { isTransientStatus } from '../internal/fault.js';
import type { Usage } from '../transcript/reply.js';

/** What is known of a failed request. */
export interface ModelErrorDetails {
  status?: number;
  code?: string;
  /** Whether the chart should try again. By default it does for 408, 409, 429 and 5xx. */
  retryable?: boolean;
  /** How long the server asked to be left alone. */
  retryAfterMs?: number;
  /** Tokens that the failed request still cost. */
  usage?: Usage;
}

/** A failed request. A provider, or a provided `callModel` actor, throws it to tell the chart whether to retry. */
export class ModelError extends Error implements ModelErrorDetails {
  override readonly name: string = 'ModelError';
  readonly status?: number;
  readonly code?: string;
  readonly retryable: boolean;
  readonly retryAfterMs?: number;
  readonly usage?: Usage;

  constructor(message: string, { status, code, retryable, retryAfterMs, usage }: ModelErrorDetails = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.retryable = retryable ?? isTransientStatus(status);
    this.retryAfterMs = retryAfterMs;
    this.usage = usage;
  }
}
