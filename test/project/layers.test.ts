import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { layerFaults } from '../../scripts/layers.js';
import { importsOf, readSources } from '../../scripts/layers-imports.js';
import { root } from './process.js';

const sources = Object.entries(readSources(join(root, 'src')));
const graph = new Map(sources.map(([path, text]) => [path, importsOf(path, text)]));
const packages = Object.keys({
  ...manifest.dependencies,
  ...manifest.peerDependencies,
  ...manifest.optionalDependencies,
});

it('keeps imports pointing inward, and SDKs and Node out of the chart', () => {
  expect(layerFaults(graph, packages)).toEqual([]);
});

describe('one wrong line in the source', () => {
  it.each([
    ['machines/loop.ts', "import '../agent/agent.js';", 'machines/loop.ts imports agent/agent.ts'],
    ['machines/loop.ts', "import type { X } from '../agent/agent.js';", 'machines/loop.ts imports agent/agent.ts'],
    ['machines/loop.ts', "type X = import('../agent/agent.js').X;", 'machines/loop.ts imports agent/agent.ts'],
    ['guards/calls.ts', "import { type X } from '../agent/loop.js';", 'guards/calls.ts imports agent/loop.ts'],
    ['agent/loop.ts', "export * from '../node/index.js';", 'agent/loop.ts imports node/index.ts'],
    ['react/view.ts', "export { X } from '../sqlite/index.js';", 'react/view.ts imports sqlite/index.ts'],
    ['machines/loop.ts', "import 'openai/error';", 'machines/ must not load openai'],
    ['internal/json.ts', "void import('node:fs');", '→ internal/json.ts → node:fs'],
    ['guards/calls.ts', "import 'xstate';", 'guards/ must not load xstate'],
    ['tools/schema.ts', "import 'react';", 'index.ts must not load react'],
    ['node/checks.ts', "import 'zod';", "node/checks.ts loads zod, which a user's install lacks"],
    ['novel/file.ts', '', 'novel/file.ts is in no layer'],
  ])('is found in %s: %s', (path, line, fault) => {
    const broken = new Map(graph).set(path, [...(graph.get(path) ?? []), ...importsOf(path, line)]);
    expect(layerFaults(broken, packages).join('\n')).toContain(fault);
  });
});
