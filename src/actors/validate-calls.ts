import { readApproval } from '../domain/pending.js';
import { messageOf } from '../internal/fault.js';
import { copy, type Fields, isRecord, isSameJson, toJson } from '../internal/json.js';
import { REDACTED, scrub } from '../internal/secrets.js';
import type { ValidateCallsInput, Validation } from '../machines/actor-types.js';
import { validateCall } from '../tools/execute.js';
import type { Step } from './services.js';

// A model that reads a file and writes it back would put the marker over the real key.
const HOLDS_MARKER = `The call was not run: its arguments hold ${REDACTED}, which hides a credential. Leave that text alone.`;

type CallToValidate = ValidateCallsInput[number];

/** What a schema or a hook made of some arguments, and its JSON image, which the context keeps and a person is shown. */
interface Made {
  value: Fields;
  image: Fields;
  /** A part of the value that the image cannot show. */
  hidden?: string;
}

/** Validates each call, and asks its tool whether it needs approval. Both may be asynchronous, hence an actor. */
export function validateCalls(calls: ValidateCallsInput, step: Step): Promise<Validation[]> {
  return Promise.all(
    calls.map(async (call): Promise<Validation> => {
      const { id, name } = call;
      try {
        const validation = await validate(call, step);
        return typeof validation === 'string' ? { id, problem: scrub(validation, step.secrets) } : validation;
      } catch (error) {
        return { id, problem: scrub(`The call of ${name} could not be checked: ${messageOf(error)}`, step.secrets) };
      }
    }),
  );
}

async function validate(call: CallToValidate, step: Step): Promise<Validation | string> {
  const { id, name, args, problem, shown } = call;
  if (problem) return problem;
  if (JSON.stringify(args).includes(REDACTED)) return HOLDS_MARKER;
  const fresh = await make(name, args, step);
  if (typeof fresh === 'string') return fresh;
  const agreed = shown && (await asShown(name, fresh, shown, step));
  const hasChanged = shown !== undefined && !agreed;
  const { value, image, hidden } = agreed ?? fresh;

  const { needsApproval = false } = step.services.toolkit.get(name) ?? {};
  const given = typeof needsApproval === 'function' ? await needsApproval(copy(value), step.run) : needsApproval;
  const asks = scrub(readApproval(given), step.secrets);
  if (hidden && (asks || hasChanged)) {
    throw new TypeError(
      `it needs an approval, but its schema gives a ${hidden}, which cannot be shown to the approver`,
    );
  }
  step.scope.originals.set(image, value);
  return { id, args: image, ...(asks && { needsApproval: asks }), ...(hasChanged && { hasChanged }) };
}

async function make(name: string, args: Fields, { services, secrets }: Step): Promise<Made | string> {
  const checked = await validateCall(services.toolkit, name, copy(args));
  if (!checked.ok) return checked.problem;
  const { value } = checked;
  if (!isRecord(value)) throw new TypeError('its schema must give an object');
  return imageOf(value, secrets);
}

export function imageOf(value: Fields, secrets: readonly string[]): Made {
  let hidden: string | undefined;
  const json = toJson(value, (what) => (hidden = what));
  return { value, image: scrub(json, secrets), hidden };
}

/**
 * The arguments that a person agreed to. A default or a transform may give others by now. Then those that were shown
 * still serve, if the schema takes them as they are.
 */
async function asShown(name: string, fresh: Made, shown: Fields[], step: Step): Promise<Made | undefined> {
  if (shown.some((args) => isSameJson(args, fresh.image))) return fresh;
  const again = await make(name, shown[0] as Fields, step);
  return typeof again !== 'string' && isSameJson(again.image, shown[0]) ? again : undefined;
}
