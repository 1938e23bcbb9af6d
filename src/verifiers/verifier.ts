import type { RunResult } from '../domain/outcome.js';
import { defined, isRecord } from '../internal/json.js';
import { describe } from '../internal/text.js';

/** A verifier's judgement. The model reads the `reason` of a failed one. */
export interface Verdict {
  ok: boolean;
  reason?: string;
}

/** What a verifier gets beside the result. */
export interface VerifierContext {
  /** Fires when the run stops while the verifier is at work. */
  signal: AbortSignal;
  /** The run's credentials, to keep them out of child processes. */
  secrets?: readonly string[];
}

/** Judges whether the work is right. It sees the tool calls and usage of all attempts. */
export type Verifier = (result: RunResult, ctx?: VerifierContext) => Verdict | Promise<Verdict>;

/** The gate that a run must pass to be `done`. */
export interface Completion {
  verify(result: RunResult, ctx: VerifierContext): Verdict | Promise<Verdict>;
  /** An integer from 1 up. It is required, since a run could otherwise spend without end. */
  maxAttempts: number;
}

/** Anything but a real verdict is the verifier's fault: a truthy value must never pass for `ok`. */
export function toVerdict(returned: unknown): Verdict {
  if (!isRecord(returned) || typeof returned.ok !== 'boolean') {
    const came = isRecord(returned) ? `an object whose ok is ${describe(returned.ok)}` : describe(returned);
    throw new TypeError(`verify must return { ok: boolean, reason? }, but it returned ${came}.`);
  }
  const { ok, reason } = returned;
  return defined({ ok, reason: reason == null ? undefined : asReason(reason) });
}

function asReason(reason: unknown): string {
  return typeof reason === 'string' ? reason : reason instanceof Error ? reason.message : JSON.stringify(reason);
}
