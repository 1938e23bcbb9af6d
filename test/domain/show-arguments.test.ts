import { expect, it } from 'vitest';
import { showArguments } from '../../src/domain/show-arguments.js';

it.each([
  [{ command: 'echo "hi"', retries: 2 }, ['command: echo "hi"', 'retries: 2']],
  [{ a: '2', b: 'null', c: '', d: 'x ', e: '"x"' }, ['a: "2"', 'b: "null"', 'c: ""', 'd: "x "', 'e: "\\"x\\""']],
  [{ memo: 'first\nto: bob' }, ['memo:', '│ first', '│ to: bob']],
  [{ 'to: bob\nmemo': [1] }, ['"to: bob\\nmemo": [1]']],
  [{ path: 'a\u202eb\rc' }, ['path: a\\u{202e}b\\rc']],
])('shows %j so that it cannot be taken for other arguments', (args, lines) => {
  expect(showArguments(args)).toEqual(lines);
});
