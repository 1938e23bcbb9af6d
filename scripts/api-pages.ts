import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { PublicApi } from './api-declarations.js';
import { errorsPage } from './api-errors.js';
import { pageOf, referencePages } from './api-reference.js';

const PURPOSES: Record<string, string> = {
  loopchart: 'Agents, tools, guardrails, rules, threads and the machine. Start with [the tutorial](../tutorial.md).',
  'loopchart/node': '[File and shell tools](../workspace.md), and [the visualizer](../visualizer.md).',
  'loopchart/testing': '[A scripted model and generated tests](../testing.md), and [proofs](../proofs.md).',
  'loopchart/sqlite': 'A [store](../stores.md) in a SQLite file.',
  'loopchart/postgres': 'A [store](../stores.md) in PostgreSQL.',
  'loopchart/temporal': 'The activities and the client side of a run in [Temporal](../temporal.md).',
  'loopchart/temporal/workflow': 'The workflow side of a run in [Temporal](../temporal.md).',
  'loopchart/inspect': 'Sending runs to [an inspector](../inspecting.md).',
  'loopchart/react': 'A hook that [runs an agent in a React component](../embedding.md).',
  'loopchart/mcp': 'Tools from [MCP servers](../mcp.md).',
  'loopchart/ai-sdk': "[The AI SDK's](../ai-sdk.md) models, tools and chat front end.",
  'loopchart/otel': '[Tracing](../telemetry.md) with OpenTelemetry.',
};

function purposeOf(entry: string): string {
  const purpose = PURPOSES[entry];
  if (!purpose) throw new Error(`Say what ${entry} is for, in scripts/api-pages.ts.`);
  return purpose;
}

const indexPage = ({ entries }: PublicApi): string => `# API reference

Each entry point has a page, which gives the signature, the description and the members of everything that it exports. The pages
are generated from the doc comments, so your editor shows the same text. Their examples are fragments, and the guides have whole ones.

| Import from | For |
| --- | --- |
${[...entries.keys()].map((entry) => `| [\`${entry}\`](${pageOf(entry)}) | ${purposeOf(entry)} |`).join('\n')}

[Error codes and causes](errors.md) lists every reason that a run or an error can give.
[Supporting types](supporting-types.md) describes the types that appear in signatures but are not exported.`;

/** The text of each file of docs/api/, by its name, formatted as the project's other pages are. */
export function apiPages(api: PublicApi, root: string): Record<string, string> {
  const pages = { 'README.md': indexPage(api), 'errors.md': errorsPage(api), ...referencePages(api, purposeOf) };
  const biome = [join(root, 'node_modules/@biomejs/biome/bin/biome'), 'format', '--stdin-file-path=page.md'];
  return Object.fromEntries(
    Object.entries(pages).map(([name, page]) => {
      const input = `<!-- Written from the doc comments in src/ by \`npm run api\`. -->\n\n${page}\n`;
      return [name, execFileSync(process.execPath, biome, { cwd: root, input, encoding: 'utf8' })];
    }),
  );
}
