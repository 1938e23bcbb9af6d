import { type Export, flatten, type PublicApi, withoutComments } from './api-declarations.js';

/** The text of each file of api/, by its name. It has no comments, so that only a change to the API shows in a diff. */
export function apiReport({ entries, unexported }: PublicApi): Record<string, string> {
  const files: Record<string, string> = {};
  for (const [entry, exports] of entries) {
    files[`${entry.replaceAll('/', '-')}.txt`] = file(`What ${entry} exports.`, exports.map(block));
  }
  files['unexported.txt'] = file(
    'What no entry exports, but an exported type refers to.',
    unexported.map(({ name, text }) => `// ${name}\n${withoutComments(text)}`),
  );
  return files;
}

/** The exports that have no doc comment. */
export const undocumented = ({ entries }: PublicApi): string[] =>
  [...entries].flatMap(([entry, exports]) =>
    flatten(exports).flatMap(({ name, declared }) => (declared.comment ? [] : `${entry}: ${name}`)),
  );

function block(exported: Export): string {
  if ('namespace' in exported) {
    const members = exported.namespace.map(block).toSorted().join('\n');
    return `// ${exported.name} (a namespace)\n${members.replace(/^/gm, '    ')}`;
  }
  const { name, isTypeOnly, declared } = exported;
  return `// ${name}${isTypeOnly ? ' (the type alone)' : ''}\n${withoutComments(declared.text)}`;
}

const file = (title: string, blocks: string[]): string =>
  `// ${title} Written by: npm run api\n\n${blocks.toSorted().join('\n\n')}\n`;
