import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool, rule } from 'loopchart';
import { ProofError, prove } from 'loopchart/testing';
import { createMachine } from 'xstate';

const toolkit = await createToolkit({
  builtins: false,
  extraTools: ['edit', 'test', 'deploy'].map((name) =>
    defineTool({ name, description: `Runs ${name}.`, run: () => assert.fail('A proof runs no tool.') }),
  ),
});

// #region rule
export const release = createMachine({
  id: 'release',
  initial: 'untested',
  states: {
    untested: { on: { edit: 'untested', 'test.done': 'tested' } },
    tested: { on: { edit: 'untested', deploy: 'tested', 'deploy.done': 'live' } },
    live: { tags: 'mayFinish' },
  },
});

const releaser = agent('releaser', { rules: [release] });
// #endregion

// #region proof
const deploysOnlyTestedCode = rule.requires('deploy', { after: 'test', resetBy: 'edit' });

// Whatever the model does, this claim holds, and the run can still finish.
const proof = await prove({ agent: releaser, toolkit, claims: [deploysOnlyTestedCode] });
// #endregion

assert.equal(proof.states, 3);
assert.deepEqual(proof.neverAllowed, []);

// #region broken
const hasty = agent('hasty', { rules: [rule.requires('deploy', { after: 'test' })] });

const options = { agent: hasty, toolkit, claims: [deploysOnlyTestedCode] };
const broken: unknown = await prove(options).catch((error: unknown) => error);
// #endregion

assert.ok(broken instanceof ProofError);
assert.deepEqual(broken.scenario, { turns: ['test', 'edit', 'deploy'].map((name) => ({ calls: [{ name }] })) });

// #region deadEnd
const oneShot = agent('oneShot', { rules: [release, rule.atMost('deploy', 1)] });

const { deadEnds } = await prove({ agent: oneShot, toolkit }, { allowDeadEnds: true });
// #endregion

assert.equal(deadEnds, 2);
await assert.rejects(prove({ agent: oneShot, toolkit }), { kind: 'deadEnd' });
