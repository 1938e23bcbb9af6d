import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { allOf, type Guardrail, type Verifier } from 'loopchart';
import { commandPasses } from 'loopchart/node';
import { createMachine } from 'xstate';

export const PROJECT = fileURLToPath(new URL('project', import.meta.url));
const SOURCE = 'src/median.js';
const TEST_COMMAND = 'npm test';
const TEST_FILES = ['test/median.test.js', 'package.json', '.npmrc'];

/**
 * What the agent may do in its copy of the project. Both guardrails list what is allowed: a list of what is forbidden
 * would have to foresee `./test/…`, `src/../test/…`, the test script in package.json, and every shell command.
 */
export function guardrailsFor(root: string): Guardrail[] {
  return [
    function changesOnlyTheSource({ name, args }) {
      if (name !== 'write' && name !== 'edit') return 'allow';
      const isSource = typeof args.path === 'string' && resolve(root, args.path) === resolve(root, SOURCE);
      return isSource ? 'allow' : `only ${SOURCE} may change; fix the code, not the test`;
    },
    function runsOnlyTheTests({ name, args }) {
      return name !== 'bash' || args.command === TEST_COMMAND ? 'allow' : `the only command is "${TEST_COMMAND}"`;
    },
  ];
}

/** A guardrail judges one call, and a rule their order. The only command is the tests, so `bash.error` is their failure. */
export const reproduceFirst = createMachine({
  id: 'reproduceFirst',
  description: `Run ${TEST_COMMAND} and see it fail before you change anything.`,
  initial: 'unreproduced',
  states: {
    unreproduced: { on: { 'bash.error': 'reproduced' } },
    reproduced: { on: { edit: 'reproduced', write: 'reproduced' } },
  },
});

/** When the work is right: the tests pass, and they are still the tests that were set. */
export function verifierFor(root: string): Verifier {
  // The tests run the agent's code, and no guardrail sees what that code writes.
  async function testsAreUntouched() {
    for (const file of TEST_FILES) {
      const copy = await readFile(join(root, file), 'utf8').catch(() => undefined);
      if (copy !== (await readFile(join(PROJECT, file), 'utf8'))) return { ok: false, reason: `${file} was changed` };
    }
    return { ok: true };
  }
  return allOf(commandPasses(TEST_COMMAND, { cwd: root }), testsAreUntouched);
}
