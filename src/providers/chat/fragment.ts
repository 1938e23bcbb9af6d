import { defined, type Fields, isRecord } from '../../internal/json.js';
import { argumentsText, type Limits } from '../limits.js';
import { stringOf } from '../string-of.js';

/** The fields of a call in which providers keep a signature that they want back. */
const SIGNATURES = ['extra_content', 'thought_signature', 'provider_specific_fields'];

/** One entry of `tool_calls`: a whole call, or any part of one. Text that it lacks is ''. */
export interface Fragment {
  index: number | undefined;
  id: string;
  name: string;
  text: string;
  signatures: Fields;
}

export function readFragment(entry: Fields, limits: Limits): Fragment {
  const call = isRecord(entry.function) ? entry.function : entry;
  const index = Number.parseInt(scalar(entry.index), 10);
  return {
    index: Number.isNaN(index) ? undefined : index,
    id: scalar(entry.id),
    name: stringOf(call.name),
    text: argumentsText(limits, call.arguments),
    signatures: defined(Object.fromEntries(SIGNATURES.map((key) => [key, entry[key] || undefined]))),
  };
}

/** Some servers spell a missing value "null". */
export function scalar(value: unknown): string {
  return typeof value === 'number' || (typeof value === 'string' && value !== 'null') ? String(value) : '';
}
