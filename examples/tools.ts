import assert from 'node:assert/strict';
import { reply, scriptedModel } from 'loopchart/testing';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([reply.call('convert', { celsius: 100 }), reply.text('It is 212 °F.')]);

// #region define
import { agent, createToolkit, defineTool } from 'loopchart';
import { z } from 'zod';

const convert = defineTool({
  name: 'convert',
  description: 'Converts Celsius to Fahrenheit.',
  inputSchema: z.object({ celsius: z.number() }),
  run: ({ celsius }) => ({ fahrenheit: celsius * 1.8 + 32 }),
});

const toolkit = await createToolkit({ extraTools: [convert] });
const outcome = await agent('assistant').run('What is 100 °C in Fahrenheit?', { ...options, toolkit });
// #endregion

// #region json-schema
const shout = defineTool<{ text: string }>({
  name: 'shout',
  description: 'Puts a text in capitals.',
  inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  run: ({ text }) => text.toUpperCase(),
});
// #endregion

assert.equal(outcome.result.toolCalls[0]?.output, '{"fahrenheit":212}');
const loud = await createToolkit({ extraTools: [shout] });
assert.deepEqual(await loud.execute('shout', { text: 'hello' }), { output: 'HELLO', isError: false });
assert.equal((await loud.execute('shout', { text: 7 })).isError, true);
