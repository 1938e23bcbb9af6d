import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agent, createToolkit } from 'loopchart';
import { commandPasses, workspaceTools } from 'loopchart/node';
import { reply, scriptedModel } from 'loopchart/testing';

const root = await mkdtemp(join(tmpdir(), 'loopchart-'));

// The tools and the command are real. The model is scripted, and its first attempt has a syntax error.
const { options } = scriptedModel([
  reply.call('write', { path: 'sum.js', content: 'exports.sum = (a, b) => a + ;\n' }),
  reply.text('I wrote it.'),
  reply.call('edit', { path: 'sum.js', oldString: 'a + ;', newString: 'a + b;' }),
  reply.text('I fixed the syntax.'),
]);

// #region setup
const toolkit = await createToolkit({ extraTools: workspaceTools({ root }) });
const coder = agent('coder', {
  completion: { verify: commandPasses('node --check sum.js', { cwd: root }), maxAttempts: 3 },
});
const outcome = await coder.run('Write sum.js, which adds two numbers.', { ...options, toolkit });
// #endregion

// #region no-shell
const fileTools = workspaceTools({ root }).filter((tool) => tool.name !== 'bash');
// #endregion
console.log(`Without a shell: ${fileTools.map((tool) => tool.name).join(', ')}`);

await rm(root, { recursive: true });
assert.deepEqual([outcome.status, outcome.attempts], ['done', 2]);
