import { messageOf } from '../internal/fault.js';
import type { Checked } from '../tools/schema.js';

const FENCED = /^```[\w-]*[ \t]*\r?\n([\s\S]*)```$/;

/** The JSON text of a final reply, which may stand in one Markdown code fence. */
export function jsonIn(text: string): string {
  const reply = text.trim();
  return FENCED.exec(reply)?.[1] ?? reply;
}

/** The value of a JSON text as a schema makes it, or what the model must mend. */
export async function readJsonReply(json: string, validate: (value: unknown) => Promise<Checked>): Promise<Checked> {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    return { ok: false, problem: `The answer is not JSON (${messageOf(error)}). Reply with the JSON value alone.` };
  }
  const checked = await validate(value);
  return checked.ok ? checked : { ok: false, problem: `The answer does not fit the schema: ${checked.problem}` };
}
