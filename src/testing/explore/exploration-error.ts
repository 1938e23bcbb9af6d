import { InvariantError } from '../invariants/index.js';
import type { Scenario } from '../world/scenario.js';

/** `explore` found a scenario that breaks an invariant. */
export class ExplorationError extends InvariantError {
  override readonly name: string = 'ExplorationError';
  readonly seed: number;
  /** The scenario, shrunk. */
  readonly scenario: Scenario;
  /** A test that fails in the same way. `options` in it are the ones that `explore` was given. */
  readonly test: string;

  constructor({ invariant, finding, trace }: InvariantError, scenario: Scenario, seed: number) {
    super(invariant, finding, trace);
    this.seed = seed;
    this.scenario = scenario;
    this.test = testOf(invariant, scenario, seed);
    this.message += `\n\nTo keep this as a test, import replay from 'loopchart/testing', and paste this beside the options that you gave to explore:\n\n${this.test}\n`;
  }
}

function testOf(invariant: string, { turns = [], ...rest }: Scenario, seed: number): string {
  return [
    `// Found by explore({ ...options, seed: ${seed} }).`,
    `it(${JSON.stringify(`keeps ${invariant}`)}, async () => {`,
    '  await replay(options, {',
    ...Object.entries(rest).map(([key, value]) => `    ${key}: ${sourceOf(value)},`),
    '    turns: [',
    ...turns.map((turn) => `      ${sourceOf(turn)},`),
    '    ],',
    '  });',
    '});',
  ].join('\n');
}

export function sourceOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, field]) => `${keyOf(key)}: ${sourceOf(field)}`);
  return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}';
}

function keyOf(key: string): string {
  // Unless it is computed, this key would set the literal's prototype.
  if (key === '__proto__') return '["__proto__"]';
  return /^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key);
}
