import type { Services } from '../actors/services.js';
import type { Fields } from '../internal/json.js';
import { memoized } from '../internal/memoized.js';
import { compileSchema, type Schema, toJsonSchema } from '../tools/schema.js';

export interface CompiledOutput {
  /**
   * What the system prompt says of it. A native response format would keep some servers from calling tools, and others
   * refuse it beside them, so the model is told in words and the chart checks the reply.
   */
  instructions: string;
  validate: NonNullable<Services['validateOutput']>;
}

export const compileOutput = memoized((schema: Schema): CompiledOutput => {
  const validate = compileSchema(schema, 'spec.output');
  const { $schema: _, ...shown } = shownFormOf(schema);
  const instructions =
    'When you have finished, your final reply must be one JSON value that fits this JSON Schema, with no other text. ' +
    `Until then, call tools as usual.\n${JSON.stringify(shown)}`;
  return { instructions, validate };
});

function shownFormOf(schema: Schema): Fields {
  let cause: unknown;
  try {
    const shown = toJsonSchema(schema, 'spec.output');
    if (shown) return shown;
  } catch (error) {
    cause = error;
  }
  throw new TypeError(
    'spec.output cannot be written as a JSON Schema, so the model could not be shown it. Give a JSON Schema, or a ' +
      'Standard Schema whose input is JSON and whose library can describe it, such as zod 4.2 or later.',
    { cause },
  );
}
