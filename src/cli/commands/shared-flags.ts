export const STATE_FLAGS = {
  'state-dir': { value: 'DIR', help: 'Where runs are saved; also LOOPCHART_STATE_DIR' },
} as const;

/** These hold for one process, except that a run keeps its recording. */
export const WATCH_FLAGS = {
  view: { help: 'Watch in the visualizer' },
  record: { value: 'FILE', help: 'Record for "loopchart view FILE"' },
  json: { help: 'Print the whole outcome as JSON' },
  ...STATE_FLAGS,
} as const;

export const BUDGET_FLAGS = {
  'max-turns': { value: 'N', help: 'Model replies in each attempt; 30 by default' },
  'max-tokens': { value: 'N', help: 'Tokens in the whole run' },
  'max-tool-calls': { value: 'N', help: "Tool calls in the whole run, apart from its members'" },
  'max-wall-ms': { value: 'N', help: 'Milliseconds of work in the whole run' },
  'max-cost': { value: 'AMOUNT', help: 'Cost of the whole run, at the prices given with --price' },
  'max-repeats': { value: 'N', help: 'Turns in a row that only repeat earlier ones; 3 by default' },
} as const;

export const FOLLOW_UP_FLAGS = {
  yes: { short: 'y', help: 'Run bash and MCP tools without asking' },
  ...BUDGET_FLAGS,
  ...WATCH_FLAGS,
} as const;
