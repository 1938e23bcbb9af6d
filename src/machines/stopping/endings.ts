import type { Cause, ErrorCause, IncompleteCause, Status } from '../../domain/outcome.js';

/** The `meta` of a state in which a run can end. These templates are the only words for a stop. */
export interface EndingMeta {
  status: Status;
  /** A plain string for each cause, whose `{placeholders}` are filled in from the context. */
  stoppedBy?: Partial<Record<Cause, string>>;
  /** Wraps the sentence when an earlier attempt had failed. */
  afterFailedAttempt?: string;
}

const afterFailedAttempt = '{stoppedBy}; before that, completion failed on attempt {failedAttempt}: {reason}';

export const incompleteMeta: EndingMeta = {
  status: 'incomplete',
  stoppedBy: {
    completion: 'completion failed on attempt {attempts} of {maxAttempts}: {reason}',
    maxTurns: 'the attempt used up maxTurns ({maxTurns}) without an answer',
    maxTokens: 'the run used up maxTokens ({maxTokens}), with {totalTokens} spent',
    maxCost: 'the run used up maxCost ({maxCost}), with {cost} spent',
    stuck: 'the model kept repeating calls and getting the same results, past maxRepeats ({maxRepeats})',
    maxToolCalls: 'the model asked for more calls than maxToolCalls ({maxToolCalls})',
    maxWallMs: 'the run used up maxWallMs ({maxWallMs})',
    timeout: 'the run met its timeout (timeoutMs: {timeoutMs})',
    outputLength: "the reply was cut off by the model's output length limit",
    contentFilter: "the model refused, or the provider's content filter stopped the reply: {detail}",
    cancelled: 'the run was cancelled',
    inputDenied: 'the message was denied: {detail}',
  } satisfies Record<IncompleteCause, string>,
  afterFailedAttempt,
};

export const pendingMeta: EndingMeta = {
  status: 'pending',
  stoppedBy: { awaitingAnswer: 'the run is waiting for an answer: {prompts}' },
  afterFailedAttempt,
};

/** For `runGated`, whose attempts run elsewhere and can end short by themselves. */
export const foreignStopMeta: EndingMeta = {
  status: 'incomplete',
  stoppedBy: { model: 'attempt {attempts} stopped short: {message}' },
  afterFailedAttempt,
};

export const errorMeta: EndingMeta = {
  status: 'error',
  stoppedBy: {
    model: 'the model call failed: {message}',
    verifier: 'the verifier failed: {message}',
    hook: 'the {hook} hook failed: {message}',
    store: 'the store failed: {message}',
  } satisfies Record<ErrorCause, string>,
  afterFailedAttempt,
};
