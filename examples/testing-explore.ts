import assert from 'node:assert/strict';
import { agent, createToolkit, defineTool, rule } from 'loopchart';
import { ExplorationError, type ExploreOptions, explore, type Invariant } from 'loopchart/testing';

// The model and the tools' results are scripted, so none of these runs.
const toolkit = await createToolkit({
  builtins: false,
  extraTools: ['edit', 'test', 'deploy'].map((name) =>
    defineTool({ name, description: `Runs ${name}.`, run: () => assert.fail('A real tool ran.') }),
  ),
});

// #region invariant
const deploysOnlyTestedCode: Invariant = ({ steps }) => {
  let code: 'untested' | 'underTest' | 'tested' = 'untested';
  for (const step of steps) {
    if (step.type !== 'toolStart' && step.type !== 'toolResult') continue;
    const starts = step.type === 'toolStart';
    if (step.name === 'edit' && (starts || !step.isError)) code = 'untested';
    if (step.name === 'test' && starts && code === 'untested') code = 'underTest';
    if (step.name === 'test' && !starts && !step.isError && code === 'underTest') code = 'tested';
    if (step.name === 'deploy' && starts && code !== 'tested') return 'deploy started on code that no test had passed';
  }
  return undefined;
};
// #endregion

// #region hole
const releaser = agent('releaser', { rules: [rule.requires('deploy', { after: 'test' })] });

const options: ExploreOptions = { agent: releaser, toolkit, invariants: [deploysOnlyTestedCode] };
const found: unknown = await explore({ ...options, seed: 1 }).catch((error: unknown) => error);
// #endregion

assert.ok(found instanceof ExplorationError);
console.log(found.message);
const called = found.scenario.turns?.flatMap(({ calls = [] }) => calls.map(({ name }) => name));
assert.deepEqual(called?.sort(), ['deploy', 'edit', 'test']);

// #region mended
const mendedReleaser = agent('releaser', { rules: [rule.requires('deploy', { after: 'test', resetBy: 'edit' })] });

const { runs, neverStarted } = await explore({ ...options, agent: mendedReleaser, seed: 1 });
// #endregion

// It would pass just as well if it never deployed.
assert.deepEqual(neverStarted, []);
console.log(`The mended agent passed ${runs} scenarios.`);
