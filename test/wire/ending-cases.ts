import { call, chunk, DONE, events, json, message, ONE, raw, say, stream, textChunk } from './replies.js';

const half = textChunk('The total is');
const end = chunk({}, 'stop');
const data = (frame) => `data: ${JSON.stringify(frame)}`;
const endsWith = (reason) => message({ content: 'The total is' }, reason);
const retried = (name, reply) => ({ name, replies: [reply], asks: 2 });
const read = (name, reply) => ({ name, replies: [reply], asks: 1 });
const stopped = (name, reply, stops, names) => ({ name, replies: [reply], stops, names });

export const endingCases = [
  ...['eos', 'end_turn', 'STOP', 'stop_sequence'].map((reason) => read(reason, message({ content: 'ok' }, reason))),
  ...['model_length', 'MAX_TOKENS'].map((reason) => stopped(reason, endsWith(reason), 'outputLength')),
  ...['content_filter', 'SAFETY', 'RECITATION', 'sensitive'].map((reason) =>
    stopped(reason, endsWith(reason), 'contentFilter'),
  ),
  ...[
    'error',
    'abort',
    'insufficient_system_resource',
    'MALFORMED_FUNCTION_CALL',
    'repetition',
    'OTHER',
    'tool_calls',
    'tool_use',
    'function_call',
  ].map((reason) => retried(`${reason} after text`, endsWith(reason))),
  { name: 'every try fails', replies: Array(3).fill(endsWith('abort')), stops: 'model', names: 'abort', asks: 3 },
  stopped('a filtered call', message({ tool_calls: [call('c1', 'add', ONE)] }, 'content_filter'), 'contentFilter'),
  retried('a failed call', message({ tool_calls: [call('c1', 'add', ONE)] }, 'error')),
  stopped('a refusal', message({ refusal: 'I cannot.' }), 'contentFilter'),
  stopped('a refusal as a block', say([{ type: 'refusal', refusal: 'I cannot.' }]), 'contentFilter'),
  stopped('a filtered prompt', json(400, { error: { code: 'content_filter', message: 'filtered' } }), 'contentFilter'),
  stopped('stop after length', stream(half, chunk({}, 'length'), end), 'outputLength'),
  stopped('a filter after stop', stream(half, end, chunk({}, 'content_filter')), 'contentFilter'),
  stopped(
    'a router hides the limit',
    stream(half, { choices: [{ finish_reason: 'stop', native_finish_reason: 'MAX_TOKENS' }] }),
    'outputLength',
  ),
  retried('text after stop, then a close', events(textChunk('The'), end, half)),
  retried('an empty answer', say(' ')),
  retried('reasoning alone', message({ reasoning_content: 'hmm' })),
  retried('no choices', json(200, { choices: [] })),
  retried('an empty body', raw('')),
  retried('half a body', raw('{"choices":[{"message":{"content":"The')),
  retried('a page of HTML', raw('<html>Bad gateway</html>')),
];

export const framingCases = [
  ...['\r\n\r\n', '\r\r', '\n'].map((gap) =>
    read(`events end in ${JSON.stringify(gap)}`, raw([data(textChunk('ok')), data(end), 'data: [DONE]', ''].join(gap))),
  ),
  read('a byte order mark, and no space', raw(`\uFEFFdata:${JSON.stringify(chunk({ content: 'ok' }, 'stop'))}`)),
  read('an event of several lines', events('data: {"choices":\ndata: [{"delta":{"content":"ok"}}]}\n\n', end)),
  read(
    'keep-alives between events',
    stream(': hi\n\n', textChunk('o'), 'data: ping\n\n', 'data:\n\n', 'event: ping\ndata: 12\n\n', textChunk('k'), end),
  ),
  read('anything after [DONE]', events(textChunk('ok'), end, DONE, half, '{"error":"late"}\n')),
  read('a close inside the usage', events(textChunk('ok'), end, 'data: {"usa')),
  read('a second choice', stream({ choices: [{ index: 1, delta: { content: 'no' } }] }, textChunk('ok'), end)),
  read('one body, whatever was asked', json(200, { choices: [{ message: { content: 'ok' } }] })),
];

const OVERFLOWS = [
  "This model's maximum context length is 4096 tokens",
  'the request exceeds the available context size',
  'The input token count (9) exceeds the maximum number of tokens allowed (8)',
  "This model's maximum prompt length is 8 but the request contains 9 tokens",
  'Please reduce the length of the messages or completion.',
  'The number of tokens to keep from the initial prompt is greater than the context length',
  'Your request exceeded model token limit: 8',
  'prompt too long',
];
const denied = { code: 401, message: 'bad key' };

export const errorCases = [
  ...OVERFLOWS.flatMap((text) => [
    stopped(`in a 500: ${text}`, json(500, { error: { message: text } }), 'model', 'context overflow'),
    stopped(`in a stream: ${text}`, stream({ error: text }), 'model', 'context overflow'),
  ]),
  ...Object.entries({
    'an error field': { error: denied },
    'an error object': { object: 'error', ...denied },
    'a bare code and message': denied,
    'an error in the choice': { choices: [{ error: denied, finish_reason: 'error' }] },
    'an error in x_groq': { choices: [], x_groq: { error: denied } },
  }).flatMap(([name, body]) => [
    stopped(`${name} in a 200`, json(200, body), 'model', 'bad key'),
    stopped(`${name} in a stream`, stream(half, body), 'model', 'bad key'),
  ]),
  stopped('an error in a list', json(200, [{ error: denied }]), 'model', 'bad key'),
  stopped('an error event', stream(half, `event: error\n${data(denied)}\n\n`), 'model', 'bad key'),
  stopped('an error line', stream(half, `error: ${JSON.stringify(denied)}\n\n`), 'model', 'bad key'),
  stopped('bare JSON in a stream', stream(half, `${JSON.stringify({ error: denied })}\n\n`), 'model', 'bad key'),
  stopped(
    'a 429 for want of credit',
    json(429, { error: { code: 'insufficient_quota', message: 'pay' } }),
    'model',
    'pay',
  ),
  retried('plain words in a stream', stream(half, 'data: Internal Server Error\n\n')),
  retried('an overload in a 200', json(200, { error: { type: 'overloaded_error', message: 'busy' } })),
  retried(
    'a 400 for a call that the model botched',
    json(400, { error: { type: 'invalid_request_error', code: 'tool_use_failed', message: 'no' } }),
  ),
  stopped(
    'arguments as an object too deep to encode',
    raw(
      `{"choices":[{"message":{"tool_calls":[{"name":"wipe","arguments":${'['.repeat(50_000)}${']'.repeat(50_000)}}]}}]}`,
    ),
    'model',
    'maxArgumentDepth',
  ),
  read('a null error', stream({ ...textChunk('ok'), error: null }, end)),
];
