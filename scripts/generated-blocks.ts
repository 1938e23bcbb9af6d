import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { toMermaid } from 'loopchart';
import type { AnyStateMachine } from 'xstate';
import { STAGES } from '../src/machines/calls/stages.js';
import { exampleBlock } from './example-block.js';
import { lifecycleBlock } from './lifecycle-block.js';
import { fenced } from './markdown.js';

type Generator = (argument: string, root: string) => string | Promise<string>;

/** `<!-- KIND: ARGUMENT -->` on the line before a fenced block hands that block to the generator of that kind. */
const generators: Record<string, Generator> = {
  example: exampleBlock,
  diagram: lifecycleBlock,
  machine: machineBlock,
  stages: stagesBlock,
};

const BLOCK =
  /^(?:[ \t]*<!-- (?<kind>[\w-]+): (?<argument>.+?) -->\n)?(?<indent>[ \t]*)(?<fence>`{3,}|~{3,})(?<info>.*)\n(?:.*\n)*?[ \t]*\k<fence>[ \t]*$/gm;
const NEEDS_SOURCE = /^\s*(tsx?|typescript)\b/i;

/** The pages whose blocks are generated, relative to the root. Those of docs/api/ are generated whole. */
export function pages(root: string): string[] {
  const docs = readdirSync(join(root, 'docs'));
  return ['README.md', ...docs.filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
}

/** The page with every generated block up to date. Throws if a block cannot be filled, or is TypeScript with no source. */
export async function fillBlocks(page: string, root: string): Promise<string> {
  const markdown = page.replaceAll('\r\n', '\n');
  let filled = '';
  let position = 0;
  for (const match of markdown.matchAll(BLOCK)) {
    const { kind, argument = '', indent = '', info = '' } = match.groups ?? {};
    const line = markdown.slice(0, match.index).split('\n').length;
    if (kind === undefined) {
      if (!NEEDS_SOURCE.test(info)) continue;
      throw new Error(
        `The block on line ${line} has no source; put <!-- example: examples/NAME.ts --> right above it.`,
      );
    }
    const generate = generators[kind];
    if (!generate) {
      throw new Error(`Line ${line} asks for "${kind}"; use one of: ${Object.keys(generators).join(', ')}.`);
    }
    const block = `<!-- ${kind}: ${argument} -->\n${fenced(info, await generate(argument, root))}`;
    filled += markdown.slice(position, match.index) + block.replace(/^(?=.)/gm, indent);
    position = match.index + match[0].length;
  }
  return filled + markdown.slice(position);
}

/** A machine that an example exports, as `examples/FILE.ts#NAME`. */
async function machineBlock(argument: string, root: string): Promise<string> {
  const [file = '', name = ''] = argument.split('#');
  const machine = ((await import(pathToFileURL(join(root, file)).href)) as Record<string, AnyStateMachine>)[name];
  if (!machine) throw new Error(`${file} exports no machine "${name}".`);
  return toMermaid(machine);
}

/** The stages of a call, from the table that the compiler holds the chart to. */
function stagesBlock(): string {
  const moves = Object.entries(STAGES).flatMap(([stage, { next, phase }]) =>
    next.length > 0 ? next.map((to) => `${stage} --> ${to}`) : `${stage} --> ${phase === 'over' ? '[*]' : 'settled'}`,
  );
  const lines = ['direction LR', '[*] --> new', ...moves, 'started --> settled'];
  return ['stateDiagram-v2', ...lines].join('\n  ');
}
