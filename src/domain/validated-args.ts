import { copy, type Fields, toJson } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';

// A schema may transform arguments into values that JSON cannot hold, such as a Date. The context keeps the JSON
// image, and the real value waits here, so that guardrails and the tool get exactly what the schema made.
const originals = new WeakMap<Fields, Fields>();

/** The JSON image of validated arguments, fit for the context. */
export function packArgs(validated: Fields, secrets: readonly string[]): Fields {
  const image = scrub(toJson(validated), secrets);
  originals.set(image, validated);
  return image;
}

/** The validated arguments, as a copy that its receiver may change without effect on anyone else. */
export function unpackArgs(image: Fields): Fields {
  return copy(originals.get(image) ?? image);
}
