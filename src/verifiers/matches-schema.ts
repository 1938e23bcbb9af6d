import { messageOf } from '../internal/fault.js';
import { compileSchema, type Schema } from '../tools/schema.js';
import type { Verifier } from './verifier.js';

const FENCED = /^```[\w-]*[ \t]*\r?\n([\s\S]*)```$/;

/**
 * Passes when the answer is JSON that fits the schema: a JSON Schema, or a Standard Schema such as zod's.
 * The answer may stand in one Markdown code fence.
 *
 * @example
 * completion: { verify: matchesSchema(z.object({ city: z.string() })), maxAttempts: 2 }
 */
export function matchesSchema(schema: Schema): Verifier {
  const validate = compileSchema(schema, 'matchesSchema: schema');
  return async ({ text }) => {
    const answer = text.trim();
    let value: unknown;
    try {
      value = JSON.parse(FENCED.exec(answer)?.[1] ?? answer);
    } catch (error) {
      return { ok: false, reason: `The answer is not JSON (${messageOf(error)}). Reply with the JSON value alone.` };
    }
    const checked = await validate(value);
    return checked.ok ? { ok: true } : { ok: false, reason: `The answer does not fit the schema: ${checked.problem}` };
  };
}
