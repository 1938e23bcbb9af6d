import { toPaste } from '../explore/test-source.js';
import type { Trace } from '../invariants/index.js';
import type { Scenario } from '../world/scenario.js';

/** What `prove` found. */
export interface ProofFinding {
  kind: 'brokenClaim' | 'deadEnd' | 'unproved';
  claim?: string;
  scenario?: Scenario;
  test?: string;
  trace?: Trace;
}

/** `prove` has found a broken claim or a dead end, or could not settle the matter. */
export class ProofError extends Error {
  override readonly name: string = 'ProofError';
  /** `unproved` means that nothing is known: a bound was met, or the real machine did not confirm what was found. */
  readonly kind: 'brokenClaim' | 'deadEnd' | 'unproved';
  /** The name of the claim, if it is about one. */
  readonly claim?: string;
  /** A shortest scenario, for `replay`. It is empty if a bound was met, and unconfirmed for any other `unproved`. */
  readonly scenario: Scenario;
  /** A test that fails in the same way, unless it is `unproved`. `options` in it are those that `prove` was given. */
  readonly test?: string;
  /** What the real machine did in the scenario, unless it is `unproved`. */
  readonly trace?: Trace;

  constructor(message: string, { kind, claim, scenario = {}, test, trace }: ProofFinding) {
    super(test ? message + toPaste(test, 'prove') : message);
    this.kind = kind;
    this.claim = claim;
    this.scenario = scenario;
    this.test = test;
    this.trace = trace;
  }
}
