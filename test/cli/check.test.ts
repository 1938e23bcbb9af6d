import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { installCommand } from './build.js';
import { checkout, project } from './command.js';

const { main, library } = await installCommand();
const example = readFileSync(join(checkout, 'examples/cli/checked.mjs'), 'utf8').replace("'loopchart'", library);
const moduleOf = (rules: string, more = '') =>
  `import { agent, rule } from ${library}; export default agent('a', { rules: [${rules}] }); ${more}`;

async function check(module: string, ...flags: string[]) {
  const { run } = await project(main, [], { 'agent.mjs': module });
  return run(['check', '--agent', 'agent.mjs', ...flags]);
}

it('exits with 0 for a proof, and says what it assumed', async () => {
  const { code, stdout } = await check(example);
  expect(stdout).toMatch(
    /^Proved over 4 states: 1 claim holds, and the run can finish from each of them.\nIt assumed:/,
  );
  expect(code).toBe(0);
});

it('exits with 1 for a broken claim, and gives its scenario', async () => {
  const { code, stdout } = await check(moduleOf('', "export const claims = [rule.atMost('bash', 0)];"), '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    kind: 'brokenClaim',
    scenario: { turns: [{ calls: [{ name: 'bash' }] }] },
  });
  expect(code).toBe(1);
});

it('exits with 1 for a dead end, unless it is allowed', async () => {
  const module = moduleOf("rule.beforeDone('bash'), rule.atMost('bash', 1)");
  expect(await check(module)).toMatchObject({ code: 1, stdout: expect.stringContaining('cannot finish once') });
  expect((await check(module, '--allow-dead-ends')).code).toBe(0);
});

it('exits with 3 past a bound', async () => {
  expect(await check(example, '--max-states', '2')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^Unproved/),
  });
});

it.each([
  ['nothing to prove', moduleOf(''), 'nothing to prove'],
  ['an unknown tool', moduleOf("rule.atMost('push', 1)"), 'names the tool "push"'],
])('exits with 2 for %s', async (_, module, message) => {
  expect(await check(module)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
