import type { Ruling } from '../watch-guardrails.js';
import type { Subject } from '../world/build.js';
import type { Work } from '../world/gates.js';

/** What a person writes that the input guardrails are to deny. */
export const DENIED_PROMPT = 'A scripted message to deny.';

/** Judges what no trace shows: what the guardrails really said, and how much simulated time has passed. */
export class Witness {
  /** The first thing that went wrong. */
  fault?: { invariant: string; finding: string };
  /** The working time of the whole run. */
  workedMs = 0;
  /** The time that counts against `timeoutMs`. */
  waitedMs = 0;
  hasDeniedMessage = false;
  /** Each guardrail's permits for calls that have not started since. */
  readonly #permits = new Set<string>();

  report(invariant: string, finding: string): void {
    this.fault ??= { invariant, finding };
  }

  onRuling({ index, call, isPermitted }: Ruling): void {
    this.#permits[isPermitted ? 'add' : 'delete'](`${index} ${call.id}`);
  }

  /** What a guardrail permitted was other arguments. */
  onEdit(callId: string): void {
    for (const permit of this.#permits) if (permit.endsWith(` ${callId}`)) this.#permits.delete(permit);
  }

  onSending(data: unknown, to: string): void {
    if (this.hasDeniedMessage && JSON.stringify(data).includes(DENIED_PROMPT))
      this.report('noDeniedMessageIsKept', `a message that the input guardrails deny was sent to ${to}`);
  }

  onStart({ actor, input }: Work, { bounds, guardrails }: Subject): void {
    if (actor === 'callModel') this.onSending(input, 'the model');
    if (actor !== 'callModel' && actor !== 'runTool') return;
    const { id, name = 'a request' } = input as { id?: string; name?: string };
    const { maxWallMs = Infinity, timeoutMs = Infinity } = bounds;
    if (this.workedMs >= maxWallMs) this.report('nothingStartsLate', `${name} started once maxWallMs was spent`);
    if (this.waitedMs >= timeoutMs) this.report('nothingStartsLate', `${name} started once timeoutMs was spent`);
    for (const [index, label] of (actor === 'runTool' ? guardrails : []).entries()) {
      if (!this.#permits.delete(`${index} ${id}`))
        this.report('everyGuardrailIsHeeded', `${name} (${id}) started, but ${label} had not permitted it`);
    }
  }
}
