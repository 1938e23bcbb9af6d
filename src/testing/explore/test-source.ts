import type { Scenario } from '../world/scenario.js';

interface Test {
  title: string;
  scenario: Scenario;
  /** The source of what `replay` is given before the scenario. */
  options?: string;
  /** The test is to show that the run can be done, once its reader has added turns. */
  mustFinish?: boolean;
}

/** The source of a test that replays a scenario. It needs only `it` of a test runner. */
export function testOf({ title, scenario: { turns = [], ...rest }, options = 'options', mustFinish }: Test): string {
  return [
    `it(${JSON.stringify(title)}, async () => {`,
    `  ${mustFinish ? 'const { steps } = ' : ''}await replay(${options}, {`,
    ...Object.entries(rest).map(([key, value]) => `    ${key}: ${sourceOf(value)},`),
    '    turns: [',
    ...turns.map((turn) => `      ${sourceOf(turn)},`),
    ...(mustFinish ? ['      // Add the turns that should finish the work from here.'] : []),
    '    ],',
    '  });',
    ...(mustFinish
      ? [
          "  const isDone = steps.some((step) => step.type === 'ending' && step.status === 'done');",
          "  if (!isDone) throw new Error('The run did not finish.');",
        ]
      : []),
    '});',
  ].join('\n');
}

/** What an error's message ends with. `finder` is the function that found the scenario. */
export function toPaste(test: string, finder: string): string {
  return `\n\nTo keep this as a test, import replay from 'loopchart/testing', and paste this where \`options\` is what you gave to ${finder}:\n\n${test}\n`;
}

function sourceOf(value: unknown): string {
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
