import type { RunResult } from '../domain/outcome.js';
import type { Answer, Grant, PendingRequest, Suspension } from '../domain/pending.js';
import { defined, isRecord } from '../internal/json.js';
import { describe } from '../internal/text.js';
import type { Run } from '../transcript/run.js';

/** A verifier's judgement. The model reads the `reason` of a failed one. */
export interface Verdict {
  ok: boolean;
  /** What is wrong. The model reads it if `ok` is false. */
  reason?: string;
}

/** What a verifier gets beside the result. */
export interface VerifierContext {
  /** Fires when the run stops while the verifier is at work. */
  signal: AbortSignal;
  /** The run's credentials, to keep them out of child processes. */
  secrets?: readonly string[];
  /** The run that is judged. It is always there, unless the verifier is called by hand. */
  run?: Run;
  /** The latest sign-off of this reply that was granted: its answer and its request. */
  answer?: Answer;
  request?: PendingRequest;
  /** All that were granted, oldest first. */
  grants?: readonly Grant[];
}

/** A verdict, or `pending(...)` to ask a person for a sign-off. To ask the same again once it is granted is to pass. */
export type Judgement = Verdict | (Suspension & { ok?: undefined; reason?: undefined });

/** Judges whether the work is right. It sees the tool calls and usage of all attempts. */
export type Verifier = (result: RunResult, ctx?: VerifierContext) => Verdict | Promise<Verdict>;

/** A verifier that may return `pending(...)`, to ask a person for a sign-off. */
export type SignOffVerifier = (result: RunResult, ctx: VerifierContext) => Judgement | Promise<Judgement>;

/** The gate that a run must pass to be `done`. */
export interface Completion {
  /** Checks the work after each final reply. The run is `done` only if the verdict passes. */
  verify(result: RunResult, ctx: VerifierContext): Verdict | Promise<Verdict>;
  /** An integer from 1 up. It is required, since a run could otherwise spend without end. */
  maxAttempts: number;
}

/** A completion as a spec takes it. With `output`, or a rule that gates `done`, it needs no `verify`. */
export interface SpecCompletion<Output = unknown> extends Pick<Completion, 'maxAttempts'> {
  verify?(result: RunResult & { output: Output }, ctx: VerifierContext & { run: Run }): Judgement | Promise<Judgement>;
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
