import { type Declared, flatten, type PublicApi, type TopLevel, withoutComments } from './api-declarations.js';
import { fenced } from './markdown.js';

/** One heading of a page. */
interface Section {
  page: string;
  /** The name that a user writes. */
  name: string;
  /** `function`, `class`, `const`, `interface` or `type`. It keeps the anchors of `agent` and `Agent` apart. */
  kind: string;
  anchor: string;
  declared: TopLevel;
  isTypeOnly?: boolean;
}

const SUPPORTING = 'supporting-types.md';
const GROUPS = { Functions: ['function'], Classes: ['class'], Constants: ['const'], Types: ['interface', 'type'] };

export const pageOf = (entry: string): string => `${entry.replaceAll('/', '-')}.md`;

/** A page for each entry, and one for the types that none exports, by file name. `purposeOf` introduces an entry. */
export function referencePages(api: PublicApi, purposeOf: (entry: string) => string): Record<string, string> {
  const heads = new Map(
    [...api.entries.keys()].map((entry) => [pageOf(entry), `# \`${entry}\`\n\n${purposeOf(entry)}`]),
  );
  heads.set(
    SUPPORTING,
    '# Supporting types\n\nThe public signatures name these types, but no entry point exports them. Their names may change.',
  );
  const sections = [
    ...[...api.entries].flatMap(([entry, exports]) => sectionsOf(pageOf(entry), flatten(exports))),
    ...sectionsOf(
      SUPPORTING,
      api.unexported.map((declared) => ({ name: declared.name, declared })),
    ),
  ];
  // What is exported twice is described once, under its own name if it has that.
  const homes = new Map<TopLevel, Section>();
  for (const section of [...sections.filter(({ name }) => !name.includes('.')), ...sections]) {
    if (!homes.has(section.declared)) homes.set(section.declared, section);
  }

  return Object.fromEntries(
    [...heads].map(([page, head]) => {
      const own = sections.filter((section) => section.page === page);
      const contents = Object.entries(GROUPS).flatMap(([group, kinds]) => {
        const links = own.filter(({ kind }) => kinds.includes(kind)).map((section) => link(section, page));
        return links.length > 0 ? `**${group}:** ${links.join(', ')}` : [];
      });
      return [page, [head, ...contents, ...own.flatMap((section) => describe(section, homes))].join('\n\n')];
    }),
  );
}

function sectionsOf(page: string, named: Pick<Section, 'name' | 'declared' | 'isTypeOnly'>[]): Section[] {
  const rank = (kind: string): number => Object.values(GROUPS).findIndex((kinds) => kinds.includes(kind));
  const seen: string[] = [];
  return named
    .map((each) => ({ ...each, page, kind: /^(?:abstract )?(\w+)/.exec(each.declared.text)?.[1] ?? '' }))
    .toSorted((a, b) => rank(a.kind) - rank(b.kind) || a.name.localeCompare(b.name, 'en'))
    .map((section) => {
      // GitHub numbers a heading that comes again.
      const anchor = `${section.kind}-${section.name.replaceAll('.', '').toLowerCase()}`;
      const earlier = seen.filter((other) => other === anchor).length;
      seen.push(anchor);
      return { ...section, anchor: earlier > 0 ? `${anchor}-${earlier}` : anchor };
    });
}

const link = ({ name, page, anchor }: Section, from: string): string =>
  `[\`${name}\`](${page === from ? '' : page}#${anchor})`;

function describe(section: Section, homes: Map<TopLevel, Section>): string[] {
  const { page, kind, name, declared, isTypeOnly } = section;
  const heading = `## ${kind} \`${name}\``;
  const home = homes.get(declared) ?? section;
  if (home !== section) return [heading, `This is the same as ${link(home, page)}.`];

  const [prose, ...examples] = partsOf(declared.comment);
  const related = declared.references.flatMap((other) => homes.get(other) ?? []).map((other) => link(other, page));
  return [
    heading,
    fenced('ts', signatureOf(section)),
    prose,
    isTypeOnly ? 'Only its type is exported.' : '',
    declared.members.map((member) => memberItem(member, declared)).join('\n'),
    ...examples.map((example) => `Example:\n\n${example}`),
    related.length > 0 ? `See also ${related.join(', ')}.` : '',
  ].filter(Boolean);
}

/** Members are listed below the signature, so its body is left out. */
function signatureOf({ name, declared }: Section): string {
  const text = declared.text
    .replace(/^(\w+) \w+/gm, `$1 ${name}`)
    .replace(/^ +/gm, (indent) => indent.slice(indent.length / 2));
  return declared.members.length > 0 ? text.replace(/:? \{\n[^]*$/, '') : text;
}

function memberItem({ name, text, comment }: Declared, { references }: TopLevel): string {
  // A member that is declared as `typeof` a function would otherwise not show its parameters.
  const target = references.find((other) => text === `${name}: typeof ${other.name};`);
  const signature = withoutComments(target?.text.replace(/^function \w+/gm, name) ?? text)
    .replace(/\s+/g, ' ')
    .replace(/;$/, '')
    .replaceAll('; }', ' }');
  const code = signature.includes('`') ? `\`\` ${signature} \`\`` : `\`${signature}\``;
  const body = partsOf(comment).filter(Boolean).join('\n\n');
  return `- ${code}${body && ` —\n${body.replace(/^(?=.)/gm, '  ')}`}`;
}

/** A doc comment as Markdown: its prose, and then each example as a block. */
function partsOf(comment: string): [prose: string, ...examples: string[]] {
  const [prose = '', ...examples] = comment.split(/^@example\s/m);
  return [
    prose
      .replace(/\{@link (\S+)\}/g, '`$1`')
      .replace(/^@param (\w+) /gm, '\n`$1`: ')
      .trim(),
    ...examples.map((example) => fenced('ts', example.trim())),
  ];
}
