import { denialBy, type Guardrail, type ToolCall } from '../../guards/guardrails.js';
import { copy } from '../../internal/json.js';
import { intercepted } from '../watch-guardrails.js';

/** The calls that a run's guardrails have judged, the latest first. */
export type Past = { index: number; call: ToolCall; earlier: Past } | undefined;

/**
 * Lets the search branch, though guardrails keep state: when it turns to another run, new guardrails judge that run's
 * past calls, and so stand as they will when the path is played.
 */
export class GuardrailMemory {
  readonly guardrails: Guardrail[];
  /** Of the run that is being worked out. */
  past: Past;
  readonly #make: () => readonly Guardrail[];
  #live: readonly Guardrail[];
  #livePast: Past;

  constructor(make: () => readonly Guardrail[]) {
    this.#make = make;
    this.#live = make();
    this.guardrails = intercepted(this.#live, (call, index) => {
      if (this.#livePast !== this.past) this.#catchUp();
      this.past = { index, call: copy(call), earlier: this.past };
      this.#livePast = this.past;
      return (this.#live[index] as Guardrail)(call);
    });
  }

  #catchUp(): void {
    const judged: NonNullable<Past>[] = [];
    for (let each = this.past; each; each = each.earlier) judged.push(each);
    this.#live = this.#make();
    for (const { index, call } of judged.reverse()) denialBy(this.#live[index] as Guardrail, index, call);
  }
}
