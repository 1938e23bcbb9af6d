import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, createToolkit, defineTool } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

const { options } = scriptedModel([reply.call('find_order', { order: '1041' }), reply.text('Right, order 1042.')]);
const findOrder = defineTool({ name: 'find_order', description: 'Looks an order up.', run: () => sleep(50, 'Found.') });
const toolkit = await createToolkit({ extraTools: [findOrder] });

// #region steer
const loop = agent('support').loop(options, toolkit);
const running = loop.run('Refund order 1041.');
loop.steer('Stop, wrong order: I meant 1042.');
const outcome = await running;
// #endregion

assert.match(outcome.result.toolCalls[0]?.output ?? '', /not run/);
