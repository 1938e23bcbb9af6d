import { describe, expect, it } from 'vitest';
import { readHistory } from '../../src/transcript/history.js';

const text = (words) => ({ type: 'text', text: words });
const call = (id, args = '{}') => ({ id, type: 'function', function: { name: 'look', arguments: args } });
const calling = (...tool_calls) => ({ role: 'assistant', content: null, tool_calls });
const result = (id, content: unknown = 'seven') => ({ role: 'tool', tool_call_id: id, content });
const said = (content, more = {}) => ({ role: 'assistant', content, ...more });
const cached = [{ ...text('Be brief.'), cache_control: { type: 'ephemeral' } }];
const native = { origin: 'anthropic x m', data: [{ type: 'redacted_thinking', data: 'x', index: null }, 3] };

describe('reading a history', () => {
  it.each([
    ['null fields', [said('Hi', { tool_calls: null, refusal: null, audio: null, annotations: [] })], [said('Hi')]],
    ['an empty list of calls', [said('Hi', { tool_calls: [] })], [said('Hi')]],
    ['an empty reply', [said(null)], [said('')]],
    ['a refusal', [said(null, { refusal: 'No.' })], [said('No.')]],
    ['a refusal part', [said([{ type: 'refusal', refusal: 'No.' }])], [said('No.')]],
    ['text parts', [said([text('a'), { type: 'output_text', text: 'b', annotations: [] }])], [said('a\nb')]],
    ['a result in parts', [calling(call('a')), result('a', [text('seven')])], [calling(call('a')), result('a')]],
    [
      'parts that hold more than words',
      [{ role: 'system', content: cached }],
      [{ role: 'system', content: 'Be brief.', content_parts: cached }],
    ],
    [
      'a bare image URL',
      [{ role: 'user', content: [{ type: 'image_url', image_url: 'https://a.invalid' }] }],
      [{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'https://a.invalid' } }] }],
    ],
    [
      'parsed arguments',
      [
        { role: 'assistant', tool_calls: [{ id: 'a', index: 0, function: { name: 'look', arguments: { n: 1 } } }] },
        result('a'),
      ],
      [calling(call('a', '{"n":1}')), result('a')],
    ],
    [
      'a custom tool',
      [calling({ id: 'a', type: 'custom', custom: { name: 'look', input: 'up' } }), result('a')],
      [calling(call('a', '{"input":"up"}')), result('a')],
    ],
    [
      'a function call',
      [said(null, { function_call: call('').function }), { role: 'function', content: 'seven' }],
      [calling(call('function_0')), result('function_0')],
    ],
    ['fields that a server may want back', [said('Hi', { reasoning_content: 'Hm.', native })], undefined],
  ])('takes %s, leaves the original alone, and reads its own result unchanged', (_, given, expected = given) => {
    const before = structuredClone(given);
    const read = readHistory(given, 'history');
    expect(read).toStrictEqual(expected);
    expect(given).toStrictEqual(before);
    expect(read[0]).not.toBe(given[0]);
    expect(JSON.stringify(readHistory(read, 'history'))).toBe(JSON.stringify(read));
  });

  it.each([
    ['Hi', 'history must be a list'],
    [[undefined], 'history[0] must be an object'],
    [[{ role: 'model', content: 'Hi' }], 'history[0].role'],
    [[{ role: 'assistant', text: 'Hi' }], 'history[0].content'],
    [[{ role: 'user', content: [{ type: 'text' }] }], 'history[0].content[0].text'],
    [[{ role: 'user', content: [{ type: 'image_url' }] }], 'history[0].content[0].image_url'],
    [[{ role: 'user', content: [{ type: 'file' }] }], 'history[0].content[0].file'],
    [[said('Hi', { content_parts: 'Hi' })], 'history[0].content_parts'],
    [[calling({ id: 'a' })], 'history[0].tool_calls[0].function'],
    [[calling(call('a'))], 'no result for tool call "a"'],
    [[result('a')], 'history[0] is a tool result that answers no open call'],
  ])('refuses %j by name', (given, cause) => {
    expect(() => readHistory(given, 'history')).toThrow(cause);
  });
});
