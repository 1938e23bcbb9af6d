import { aFunction, listOf } from '../../internal/check.js';
import { messageOf } from '../../internal/fault.js';
import { describe, isThenable } from '../../internal/text.js';
import { BUILT_IN } from './built-in.js';
import { aTrace, formatTrace, type Trace } from './trace.js';

/**
 * A claim about every run, named by its function. It returns nothing if the claim holds, and otherwise says what went
 * wrong. A throw, such as an assertion's, or any other value counts as a violation.
 *
 * @example
 * const noShell: Invariant = ({ steps }) =>
 *   steps.some((step) => step.type === 'toolStart' && step.name === 'bash') ? 'bash ran' : undefined;
 */
export type Invariant = (trace: Trace) => string | undefined | void;

/** A run broke an invariant. */
export class InvariantError extends Error {
  override readonly name: string = 'InvariantError';
  /** The invariant's name. */
  readonly invariant: string;
  /** What it found. */
  readonly finding: string;
  readonly trace: Trace;

  constructor(invariant: string, finding: string, trace: Trace) {
    super(`The invariant ${invariant} is broken: ${finding}\n\n${formatTrace(trace)}`);
    this.invariant = invariant;
    this.finding = finding;
    this.trace = trace;
  }
}

/**
 * Checks traces against the loop's own promises, and then against your own. It throws an `InvariantError` for the
 * first that is broken, and a TypeError if there is no run to check.
 *
 * @example
 * assertInvariants(recorder.traces(), [deployOnlyAfterTests]);
 */
export function assertInvariants(traces: readonly Trace[], extra: readonly Invariant[] = []): void {
  listOf(aTrace)(traces, 'traces');
  listOf(aFunction)(extra, 'invariants');
  if (traces.length === 0) {
    throw new TypeError("There is no run to check; give the recorder's `inspect` to the loop before it runs.");
  }
  for (const trace of traces) {
    for (const [index, invariant] of [...BUILT_IN, ...extra].entries()) {
      const finding = findingOf(invariant, trace);
      if (finding === undefined) continue;
      throw new InvariantError(invariant.name || `number ${index - BUILT_IN.length + 1}`, finding, trace);
    }
  }
}

function findingOf(invariant: Invariant, trace: Trace): string | undefined {
  try {
    const finding: unknown = invariant(trace);
    if (finding == null) return undefined;
    if (typeof finding === 'string') return finding;
    if (!isThenable(finding)) return `it returned ${describe(finding)}, but must return a string or nothing`;
    // Nobody awaits this promise, so its rejection would go unhandled.
    finding.then(undefined, () => {});
    return 'it returned a promise, but invariants are synchronous';
  } catch (error) {
    return messageOf(error);
  }
}
