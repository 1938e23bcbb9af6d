/** Carries a live value inside plain data. JSON, inspectors and `console.log` all see an empty object. */
export class Opaque<Value> {
  readonly #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }
}
