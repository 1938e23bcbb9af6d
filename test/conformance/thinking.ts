import { reply } from 'loopchart/testing';
import { callItem, chunk, EVENTS, framed, messageItem, streamOf } from '../streaming/streams.js';

export const THOUGHT = 'Réfléchissons 🤔';
export const SIGNATURE = 'c2lnbmVkIGJ5IG9uZQ';
export const TEXT = '日本語 and "é"\r\n\ndata: 👩‍👩‍👧';
export const ARGS = [{ note: 'ünï 🎉', list: [1, { deep: '}\\"' }] }, { note: '二' }];

const pieces = (text) => text.match(/.{1,3}/gsu);
const texts = ARGS.map((args) => JSON.stringify(args));

/** Gemini signs a reply's first call, and the AI SDK looks nowhere else. */
function openai(signsCall = false) {
  const { begin, text, openCall, args, endCall } = EVENTS.openai;
  const signed = { extra_content: { google: { thought_signature: SIGNATURE } } };
  const tool_calls = texts.map((json, at) => ({
    id: `c${at}`,
    type: 'function',
    function: { name: 'note', arguments: json },
    ...(signsCall && at === 0 && signed),
  }));
  const message = { role: 'assistant', content: TEXT, reasoning_content: THOUGHT, ...signed, tool_calls };
  const open = (at) =>
    signsCall
      ? chunk({ tool_calls: [{ ...tool_calls[at], index: at, function: { name: 'note', arguments: '' } }] })
      : openCall(at, 'note');
  const usage = { prompt_tokens: 1, completion_tokens: 1 };
  return {
    body: { choices: [{ index: 0, message, finish_reason: 'tool_calls' }], usage },
    events: [
      ...begin(),
      ...pieces(THOUGHT).map((reasoning_content) => chunk({ reasoning_content })),
      chunk(signed),
      ...pieces(TEXT).map((piece) => text(piece)),
      ...texts.flatMap((json, at) => [open(at), ...pieces(json).map((piece) => args(at, piece))]),
      ...endCall(),
      { choices: [], usage },
    ],
  };
}

function responses() {
  const { begin, text, args } = EVENTS.responses;
  const summary = [{ type: 'summary_text', text: THOUGHT }];
  const output = [
    { type: 'reasoning', id: 'rs', summary, encrypted_content: SIGNATURE },
    messageItem(TEXT),
    ...texts.map((json, at) => callItem(at + 2, 'note', json)),
  ];
  const opened = [
    { type: 'reasoning', id: 'rs', summary: [] },
    messageItem(),
    callItem(2, 'note'),
    callItem(3, 'note'),
  ];
  const thinks = (delta) => ({ type: 'response.reasoning_summary_text.delta', item_id: 'rs', summary_index: 0, delta });
  const deltas = [
    pieces(THOUGHT).map(thinks),
    pieces(TEXT).map((piece) => text(piece)),
    ...texts.map((json, at) => pieces(json).map((piece) => args(at + 2, piece))),
  ];
  const body = { object: 'response', status: 'completed', output, usage: { input_tokens: 1, output_tokens: 1 } };
  const items = output.flatMap((item, output_index) => [
    { type: 'response.output_item.added', output_index, item: opened[output_index] },
    ...deltas[output_index].map((delta) => ({ ...delta, output_index })),
    { type: 'response.output_item.done', output_index, item },
  ]);
  return { body, events: [...begin(), ...items, { type: 'response.completed', response: body }] };
}

function anthropic() {
  const { begin, endCall } = EVENTS.anthropic;
  const content = [
    { type: 'thinking', thinking: THOUGHT, signature: SIGNATURE },
    { type: 'text', text: TEXT },
    ...ARGS.map((input, at) => ({ type: 'tool_use', id: `c${at}`, name: 'note', input })),
  ];
  const emptied = [{ thinking: '', signature: '' }, { text: '' }, { input: {} }, { input: {} }];
  const deltas = [
    [
      ...pieces(THOUGHT).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature: SIGNATURE },
    ],
    pieces(TEXT).map((text) => ({ type: 'text_delta', text })),
    ...texts.map((json) => pieces(json).map((partial_json) => ({ type: 'input_json_delta', partial_json }))),
  ];
  const blocks = content.flatMap((block, index) => [
    { type: 'content_block_start', index, content_block: { ...block, ...emptied[index] } },
    ...deltas[index].map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ]);
  return {
    body: {
      type: 'message',
      role: 'assistant',
      content,
      stop_reason: 'tool_use',
      usage: { input_tokens: 1, output_tokens: 1 },
    },
    events: [...begin(), ...blocks, ...endCall().slice(1)],
  };
}

/** One scripted reply in each style: signed reasoning, multi-byte text and two calls of `note`. */
const THINKING = { openai: openai(), gemini: openai(true), responses: responses(), anthropic: anthropic() };

export function thinkingStream(style, eol = '\n') {
  return (
    framed(THINKING[style].events, eol) + (style === 'openai' || style === 'gemini' ? `data: [DONE]${eol}${eol}` : '')
  );
}

export function thinkingReply(style, stream) {
  return stream ? streamOf([thinkingStream(style)]) : reply.raw(() => Response.json(THINKING[style].body));
}
