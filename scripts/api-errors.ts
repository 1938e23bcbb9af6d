import { flatten, type PublicApi } from './api-declarations.js';

/** Each list of codes: its heading, the type whose doc comment explains them, and where a user meets them. */
const LISTS = [
  ['Causes of an `incomplete` run', 'IncompleteCause', 'The run stopped short, and `outcome.cause` is one of these.'],
  ['The cause of a `pending` run', 'Cause', 'The run has not ended, and you can [resume it](../pausing.md).'],
  [
    'Causes of an `error`',
    'ErrorCause',
    'Something failed. `outcome.cause` names the part, and `outcome.error` has the details.',
  ],
  [
    'Codes of a fault',
    'Fault.code',
    `A fault is an error as plain data, such as \`outcome.error\` or the \`error\` of a \`retry\` event. loopchart gives a fault, or a
\`ModelError\`, the codes below. Where the loop retries, the run ends only once the retries are spent.

A fault can also have no code, or one from elsewhere: a server's own error code or finish reason, a system's code such as
\`ECONNREFUSED\`, or the \`code\` of an error that your own function threw.`,
  ],
  [
    'Codes of a `ResumeError`',
    'ResumeErrorCode',
    "`run`, `resume`, `fork` and a thread's methods can reject with this error.",
  ],
  ['Codes of a `ThreadError`', 'ThreadErrorCode', "A thread's methods can reject with this error."],
] as const;

const HEAD = `# Error codes and causes

A run that fails does not throw. It resolves to an outcome whose \`cause\` says why it is not \`done\`. A method rejects only when it
cannot do what you asked. A bad option or spec gives a \`TypeError\` that names the field, and the errors below have a \`code\`.

Match on a cause or a code, and not on a message, whose wording may change. Later releases may add causes and codes.`;

const TAIL = `## Errors of the test kit

These have no \`code\`. A [\`ProofError\`](loopchart-testing.md#class-prooferror) has a \`kind\`, and an
[\`InvariantError\`](loopchart-testing.md#class-invarianterror) tells which invariant a run broke.`;

const ITEM = /^- `(\w+)`: (.+(?:\n {2}.+)*)/gm;

/** The doc comment of a type, or of a member as `Type.member`. */
function commentOf({ entries, unexported }: PublicApi, path: string): string {
  const [name, member] = path.split('.');
  const exported = flatten([...entries.values()].flat()).map((each) => each.declared);
  const declared = [...exported, ...unexported].find((each) => each.name === name);
  return (member ? declared?.members.find((each) => each.name === member) : declared)?.comment ?? '';
}

/** The codes that a doc comment lists as "- `code`: Meaning.", each with its meaning. */
export function codesOf(api: PublicApi, path: string): Map<string, string> {
  const items = [...commentOf(api, path).matchAll(ITEM)];
  if (items.length === 0) throw new Error(`The doc comment of ${path} lists no codes; write "- \`code\`: Meaning."`);
  return new Map(items.map(([, code = '', meaning = '']) => [code, meaning.replace(/\s+/g, ' ')]));
}

export function errorsPage(api: PublicApi): string {
  const lists = LISTS.map(([heading, path, where]) => {
    const rows = [...codesOf(api, path)].map(
      ([code, meaning]) => `| \`${code}\` | ${meaning.replaceAll('|', '\\|')} |`,
    );
    return `## ${heading}\n\n${where}\n\n| Value | Meaning |\n| --- | --- |\n${rows.join('\n')}`;
  });
  return [HEAD, ...lists, TAIL].join('\n\n');
}
