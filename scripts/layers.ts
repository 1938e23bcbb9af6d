import type { Import } from './layers-imports.js';

const VALUES = ['transcript', 'domain', 'internal'];
const UNDER_ACTORS = ['providers', 'tools', 'verifiers', 'guards', 'rules', 'stores', ...VALUES];
const CORE = ['combinators', 'diagram', 'agent', 'threads', 'runtime', 'actors', 'machines', ...UNDER_ACTORS];

/** What each folder of src/ may import, from the inside out. */
const MAY_IMPORT: Record<string, string[]> = {
  internal: [],
  domain: ['internal'],
  transcript: ['domain', 'internal'],
  stores: VALUES,
  rules: VALUES,
  // A feature's guards and its part of the context read each other.
  guards: ['machines', 'rules', ...VALUES],
  machines: ['guards', 'rules', 'stores', ...VALUES],
  providers: VALUES,
  tools: VALUES,
  verifiers: ['tools', ...VALUES],
  diagram: ['rules', ...VALUES],
  actors: ['machines', ...UNDER_ACTORS],
  runtime: ['actors', 'machines', ...UNDER_ACTORS],
  threads: ['runtime', 'actors', 'machines', ...UNDER_ACTORS],
  agent: ['threads', 'runtime', 'actors', 'machines', ...UNDER_ACTORS],
  combinators: ['agent', 'runtime', 'actors', 'machines', ...UNDER_ACTORS],
  'index.ts': CORE,
  'ai-sdk': CORE,
  inspect: CORE,
  react: CORE,
  otel: CORE,
  temporal: CORE,
  node: [...CORE, 'inspect'],
  testing: [...CORE, 'inspect'],
  mcp: [...CORE, 'node'],
  cli: [...CORE, 'index.ts', 'inspect', 'node', 'mcp', 'testing'],
};

/** Where `import type` may point the other way, since a type lives beside the code that it describes. */
const MAY_IMPORT_TYPES: Record<string, string[]> = {
  domain: ['stores', 'transcript'],
  rules: ['tools'],
  diagram: ['machines'],
  guards: ['tools'],
  machines: ['verifiers', 'actors'],
};

/** The only packages that some files may load, through any chain of imports. */
const MAY_LOAD: Record<string, string[]> = {
  'guards/': [],
  'machines/': ['xstate'],
  'stores/postgres/': ['pg', 'node:crypto', 'node:querystring'],
  'index.ts': ['xstate', 'openai', '@cfworker/json-schema', 'eventsource-parser'],
};

/** Each file's imports, by its path from src/. */
type Graph = Map<string, Import[]>;

/** Each way in which the sources break the layers, given the packages that a user's install can have. */
export function layerFaults(graph: Graph, packages: string[]): string[] {
  return [
    ...[...graph].flatMap(([path, imports]) => [...outward(path, imports), ...undeclared(path, imports, packages)]),
    ...Object.entries(MAY_LOAD).flatMap(([start, allowed]) => overreach(graph, start, allowed)),
  ];
}

const layerOf = (path: string): string => path.replace(/\/.*/, '');

function outward(path: string, imports: Import[]): string[] {
  const layer = layerOf(path);
  const inner = MAY_IMPORT[layer];
  if (!inner) return [`${path} is in no layer; add "${layer}" to scripts/layers.ts.`];
  const isAllowed = ({ target, isTypeOnly }: Import): boolean =>
    [layer, ...inner, ...((isTypeOnly && MAY_IMPORT_TYPES[layer]) || [])].includes(layerOf(target));
  return imports
    .filter((each) => each.isLocal && !isAllowed(each))
    .map(({ target }) => `${path} imports ${target}, which is not inside ${layer}; move what they share inward.`);
}

function undeclared(path: string, imports: Import[], packages: string[]): string[] {
  return imports
    .filter(({ target, isLocal, isTypeOnly }) => !isLocal && !isTypeOnly && !target.startsWith('node:'))
    .filter(({ target }) => !packages.includes(target))
    .map(({ target }) => `${path} loads ${target}, which a user's install lacks; declare it in package.json.`);
}

function overreach(graph: Graph, start: string, allowed: string[]): string[] {
  const faults: string[] = [];
  // A Map's iterator visits what is added on the way.
  const chains = new Map([...graph.keys()].filter((path) => path.startsWith(start)).map((path) => [path, path]));
  for (const [path, chain] of chains) {
    for (const { target, isLocal, isTypeOnly } of graph.get(path) ?? []) {
      if (isTypeOnly || chains.has(target) || allowed.includes(target)) continue;
      if (isLocal) chains.set(target, `${chain} → ${target}`);
      else faults.push(`${start} must not load ${target}, but does: ${chain} → ${target}`);
    }
  }
  return faults;
}
