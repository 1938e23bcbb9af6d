import { describe } from '../internal/text.js';
import { propertiesOf } from './alternatives.js';
import { flawsOf } from './compile-arguments.js';
import type { Tool } from './define-tool.js';
import { portableSchema } from './portable-schema.js';

/** The first row that matches a provider's name holds. An unknown server may well be a proxy for OpenAI. */
const TOOL_LIMITS: [provider: RegExp, limit: number, who: string][] = [
  [/\.googleapis\.com\b/, 512, 'Gemini refuses'],
  [/\/api\.x\.ai\b/, 200, 'xAI refuses'],
  [/^(openai|responses) /, 128, "OpenAI's Chat Completions and Groq refuse"],
];
const ANTHROPIC_ARGUMENT = /^[\w.-]{1,64}$/;

/** What is likely to go wrong when these tools are shown to the provider of this name. */
export function toolWarnings(tools: readonly Tool[], providerName: string): string[] {
  const warnings = tools.flatMap(({ name, inputSchema }) =>
    [...flawsOf(inputSchema), ...(providerName.startsWith('anthropic ') ? refusedNames(inputSchema) : [])].map(
      (flaw) => `The inputSchema of tool "${name}" ${flaw}`,
    ),
  );
  const [, limit = Infinity, who] = TOOL_LIMITS.find(([provider]) => provider.test(providerName)) ?? [];
  if (tools.length > limit) {
    warnings.push(
      `The agent has ${tools.length} tools, and ${who} more than ${limit}. Leave some out, or share them among a team.`,
    );
  }
  return warnings;
}

function refusedNames(inputSchema: Tool['inputSchema']): string[] {
  return Object.keys(propertiesOf(portableSchema(inputSchema)))
    .filter((name) => !ANTHROPIC_ARGUMENT.test(name))
    .map(
      (name) =>
        `has the argument ${describe(name)}, but Anthropic takes only 1 to 64 letters, digits, "_", "." or "-".`,
    );
}
