import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { ThinkSplitter } from '../../src/providers/think-block.js';
import { setUp } from '../support/loop.js';

it.each([
  ['<think>\nIs 1 < 2?</think>\n\nYes.', 'Is 1 < 2?', 'Yes.'],
  ['\n <think>a</th</think>b </think> <think>', 'a</th', 'b </think> <think>'],
  ['<think>\n\n</think>\n\nYes.', '', 'Yes.'],
  ['<think>cut off </thi', 'cut off </thi', ''],
  ['Use <think>a</think>.', '', 'Use <think>a</think>.'],
  [' <thinking>a</thinking>', '', ' <thinking>a</thinking>'],
  ['\n<thin', '', '\n<thin'],
])('reads %j alike, however it is cut up', (whole, reasoning, text) => {
  for (let size = 1; size <= whole.length; size++) {
    const said = { reasoning: '', text: '' };
    const splitter = new ThinkSplitter((delta) => (said[delta.type] += delta.text));
    for (let at = 0; at < whole.length; at += size) splitter.push({ type: 'text', text: whole.slice(at, at + size) });
    splitter.close();
    expect(said).toEqual({ reasoning, text });
  }
});

describe.each(['openai', 'responses', 'anthropic'])('under %s', (style) => {
  it.each([true, false])('a leading block is reasoning, and no answer alone, with stream: %s', async (stream) => {
    const script = [reply.text('<think>Hm.'), reply.text('<think>It adds up.</think>\n\n{"sum": 3}')];
    const { loop } = await setUp(script, { options: { style, stream } });
    const events = [];
    for await (const event of loop.stream('go')) events.push(event);
    const all = (type) => events.flatMap((event) => (event.type === type ? event.text : [])).join('');
    expect(all('text')).toBe('{"sum": 3}');
    expect(all('reasoning')).toMatch(/It adds up\.$/);
    expect(events.at(-1).outcome).toMatchObject({ status: 'done', text: '{"sum": 3}' });
  });
});
