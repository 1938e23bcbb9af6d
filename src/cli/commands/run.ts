import { type Command, command, type Values } from '../command.js';
import { BUDGET_FLAGS, WATCH_FLAGS } from './shared-flags.js';

const flags = {
  verify: { value: 'COMMAND', help: 'The work is done once this command exits with 0' },
  'max-attempts': { value: 'N', help: 'How often the work may be verified; 3 by default' },
  model: { value: 'NAME', help: "The model; else the agent's, or OPENAI_MODEL or ANTHROPIC_MODEL" },
  'base-url': { value: 'URL', help: 'The server; else OPENAI_BASE_URL or ANTHROPIC_BASE_URL' },
  style: { value: 'STYLE', help: 'Its protocol: openai (default), responses or anthropic' },
  agent: { value: 'FILE', help: 'A module that exports an agent' },
  mcp: { value: 'FILE', help: 'A JSON file with "mcpServers", whose tools are added' },
  deny: { value: 'TOOL', repeats: true, help: 'Deny every call of this tool' },
  attach: { value: 'FILE', repeats: true, help: 'Add a text, image, PDF or sound' },
  yes: { short: 'y', help: 'Run bash and MCP tools without asking' },
  ...BUDGET_FLAGS,
  price: { value: '[MODEL=]IN/OUT', repeats: true, help: 'What a million tokens cost; /CACHED may follow' },
  'context-window': { value: 'N', help: "The model's window in tokens; else learnt when it overflows" },
  fallback: { value: 'MODEL', repeats: true, help: 'Go on with it if the model fails' },
  param: { value: 'NAME=VALUE', repeats: true, help: 'A field of each request, as JSON or text' },
  header: { value: "'NAME: VALUE'", repeats: true, help: 'A header of each request; $VARIABLE is expanded' },
  retries: { value: 'N', help: 'How often a failed model call is made again; 2 by default' },
  'idle-timeout-ms': { value: 'N', help: 'How long a reply may stall; 300000 by default' },
  ...WATCH_FLAGS,
} as const;

export type RunFlags = Values<typeof flags>;

export const run: Command = command(
  {
    name: 'run',
    operand: '[TASK]',
    summary: 'Work on a task in this folder until a command passes',
    flags,
    notes:
      'With no TASK, or with "-", the task is read from standard input.\n' +
      'The key is OPENAI_API_KEY, or ANTHROPIC_API_KEY for --style anthropic.\n' +
      'A --fallback may name its style=, base-url= and key-env=, the variable that holds its key.\n' +
      'A line that you type during a run steers it.\n' +
      'Progress goes to standard error, and only the result to standard output.',
    example: 'loopchart run "Fix the failing test" --verify "npm test" --model gpt-5',
  },
  async (task, values, io) => (await import('../start-run.js')).startRun(task, values, io),
);
