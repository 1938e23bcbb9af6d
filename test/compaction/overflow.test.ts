import { expect, test } from 'vitest';
import { readOverflow } from '../../src/machines/compaction/overflow.js';

test.each([
  [
    "This model's maximum context length is 16385 tokens. However, your messages resulted in 17000 tokens.",
    16385,
    17000,
  ],
  [
    'maximum context length is 4096 tokens. However, you requested 5000 tokens (4000 in the messages, 1000 in the completion).',
    3096,
  ],
  [
    "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens (8000 of text input, 1000 in the output).",
    7192,
  ],
  ['prompt is too long: 210000 tokens > 200000 maximum', 200000, 210000],
  ['input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000', 191808],
  ['request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it', 4096, 5000],
  ['The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).', 1048576, 1200000],
  ["This model's maximum prompt length is 131072 but the request contains 140000 tokens.", 131072, 140000],
  [
    'Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length',
    32768,
    40000,
  ],
  ['Range of input length should be [1, 30720]', 30720],
  [
    'Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,000 tokens.',
    272000,
    300000,
  ],
  ['Your request exceeded model token limit: 262144', 262144],
  ['`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 4000 `inputs` tokens and 500 `max_new_tokens`', 3596],
  ['Your input exceeds the context window of this model. (request id: 20260101123456)'],
  ['Input is too long for requested model claude-3-5-sonnet-20241022.'],
])('reads the sizes in "%s"', (message, limit, sent) => {
  expect(readOverflow(message)).toEqual({ limit, sent });
});
