import assert from 'node:assert/strict';
import { agent } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([reply.text('Lisbon.'), reply.text('The Tagus.')]);

// #region history
const guide = agent('guide');
const first = await guide.run('What is the capital of Portugal?', options);
const second = await guide.run('Which river is it on?', { ...options, history: first.result.messages });
// #endregion

assert.deepEqual(
  second.result.messages.map(({ content }) => content),
  ['What is the capital of Portugal?', 'Lisbon.', 'Which river is it on?', 'The Tagus.'],
);
