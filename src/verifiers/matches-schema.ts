import { compileSchema, type Schema } from '../tools/schema.js';
import { jsonIn, readJsonReply } from './read-json-reply.js';
import type { Verifier } from './verifier.js';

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
    const checked = await readJsonReply(jsonIn(text), validate);
    return checked.ok ? { ok: true } : { ok: false, reason: checked.problem };
  };
}
