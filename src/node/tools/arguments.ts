import type { Fields } from '../../internal/json.js';

/** The schema of a file's path. */
export const FILE_PATH = { type: 'string', minLength: 1, description: 'A file, relative to the workspace root.' };

/** The schema of a search's `includeIgnored`. */
export const INCLUDE_IGNORED = { type: 'boolean', description: 'Also search what .gitignore leaves out.' };

/** What a search's description says of the files that it leaves out. */
export const SKIPS = 'Skips .git, node_modules and whatever .gitignore lists, unless they are named.';

/** A tool's input schema. Unknown arguments are refused: a misspelt `replaceAll` must not pass for an absent one. */
export function argumentsOf(required: Record<string, object>, optional: Record<string, object> = {}): Fields {
  return {
    type: 'object',
    properties: { ...required, ...optional },
    required: Object.keys(required),
    additionalProperties: false,
  };
}

/** Throws for an argument with half of a surrogate pair, which no file can hold. */
export function checkWholeCharacters(texts: Record<string, string>): void {
  for (const [name, text] of Object.entries(texts)) {
    if (!text.isWellFormed()) throw new Error(`${name} holds half a character; give all of it.`);
  }
}
