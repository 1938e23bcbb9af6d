import assert from 'node:assert/strict';
import { agent, defineTool } from 'loopchart';
import { assertInvariants, reply, scriptedModel, traceRecorder } from 'loopchart/testing';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([reply.call('test'), reply.text('The tests pass.')]);
const test = defineTool({ name: 'test', description: 'Runs the tests.', run: () => '12 passed' });
const tester = agent('tester', { uses: { tools: [test] } });

// #region check
const { inspect, traces } = traceRecorder();
await tester.run('Run the tests.', { ...options, inspect });

assertInvariants(traces());
// #endregion

assert.ok(traces()[0]?.steps.some((step) => step.type === 'toolStart' && step.name === 'test'));
