import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CAUSES } from 'loopchart';
import { beforeAll, describe, expect, it } from 'vitest';
import { flatten, type PublicApi, readApi } from '../../scripts/api-declarations.js';
import { codesOf } from '../../scripts/api-errors.js';
import { apiPages } from '../../scripts/api-pages.js';
import { referencePages } from '../../scripts/api-reference.js';
import { apiReport, undocumented } from '../../scripts/api-report.js';
import { readSources } from '../../scripts/layers-imports.js';
import { tempFolder } from '../support/temp.js';
import { brokenLinks } from './links.js';
import { root } from './process.js';

/** The ways in which the source gives a fault its code: as a field, through a constant, or as a helper's argument. */
const FAULT_CODE =
  /\bcode(?::| =) (?:'(\w+)'|([A-Z_]+)\b)|\b(?:brokenReply|failure|unusable)\([^;]*?,\s+'([a-z_]+)'[,)]/g;

describe('the public API', () => {
  let api: PublicApi;
  beforeAll(() => {
    api = readApi(root);
  }, 120_000);

  function expectFolder(folder, files, advice) {
    expect(readdirSync(join(root, folder)).toSorted(), advice).toEqual(Object.keys(files).toSorted());
    for (const [name, text] of Object.entries(files)) {
      expect.soft(text, advice).toBe(readFileSync(join(root, folder, name), 'utf8').replaceAll('\r\n', '\n'));
    }
  }
  const explained = (...paths) => paths.flatMap((path) => [...codesOf(api, path).keys()]).toSorted();

  it('is as api/ reports it', () => {
    expectFolder('api', apiReport(api), 'The public API has changed. If that is meant, run: npm run api');
  });

  it('is as docs/api/ describes it', { timeout: 120_000 }, () => {
    expectFolder('docs/api', apiPages(api, root), 'The reference is stale; run: npm run api');
  });

  it('has a reference whose links resolve', () => {
    expect(readdirSync(join(root, 'docs/api')).flatMap((name) => brokenLinks(root, `docs/api/${name}`))).toEqual([]);
  });

  it('has a doc comment on every export', () => {
    expect(undocumented(api)).toEqual([]);
  });

  it('explains every cause', () => {
    expect(explained('IncompleteCause', 'ErrorCause', 'Cause')).toEqual(CAUSES.toSorted());
  });

  it.each(['ResumeErrorCode', 'ThreadErrorCode'])('explains every %s', (type) => {
    const { declared } = flatten(api.entries.get('loopchart')).find(({ name }) => name === type);
    expect(explained(type)).toEqual(declared.text.match(/(?<=')\w+(?=')/g).toSorted());
  });

  it('explains every code that it gives a fault', () => {
    const given = Object.entries(readSources(join(root, 'src')))
      .filter(([path]) => !/^(cli|testing)\//.test(path))
      .flatMap(([, source]) => [...source.matchAll(FAULT_CODE)])
      .map((match) => match.slice(1).join('').toLowerCase());
    expect(explained('Fault.code')).toEqual([...new Set(given)].toSorted());
  });
});

/** The API of a package "p" with these two source files. */
function apiOf(index: string, parts: string): PublicApi {
  const folder = tempFolder();
  const files = {
    'package.json': '{ "name": "p", "type": "module", "exports": { ".": { "types": "./dist/index.d.ts" } } }',
    'tsconfig.build.json': '{ "compilerOptions": { "declaration": true, "rootDir": "src" }, "include": ["src"] }',
    'src/index.ts': index,
    'src/parts.ts': parts,
  };
  mkdirSync(join(folder, 'src'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return readApi(folder);
}

it('reports fields however deep they lie, leaves out what no user sees, and finds a missing comment', () => {
  const api = apiOf(
    "export { type Box, bare, run as start } from './parts.js';",
    `
      interface Deep {
        /** A comment. */
        limitMs?: number;
      }
      export interface Options { deep: Deep }
      export interface Unused { never: true }
      /** Runs. */
      export function run(options: Options) { return options.deep.limitMs; }
      /** Holds. */
      export class Box {}
      export const bare = 1;`,
  );

  const blocks = (name: string) => apiReport(api)[name].trim().split('\n\n').slice(1);
  expect(blocks('p.txt')).toEqual([
    '// Box (the type alone)\nclass Box {\n}',
    '// bare\nconst bare = 1;',
    '// start\nfunction run(options: Options): number | undefined;',
  ]);
  expect(blocks('unexported.txt')).toEqual([
    '// Deep\ninterface Deep {\n    limitMs?: number;\n}',
    '// Options\ninterface Options {\n    deep: Deep;\n}',
  ]);
  expect(undocumented(api)).toEqual(['p: bare']);
});

it('describes an export by its signature, comment, example and members, inherited ones included', () => {
  const api = apiOf(
    "export { type Options, run as start } from './parts.js';",
    `
      interface Base {
        /** The limit. */
        limitMs?: number;
      }
      /** Options of {@link run}. */
      export interface Options extends Base { name: string }
      /**
       * Runs.
       *
       * @example
       * start({ name: 'a' });
       */
      export function run(options: Options): void {}`,
  );

  expect(referencePages(api, () => 'Purpose.')['p.md'].split('\n\n')).toEqual([
    '# `p`',
    'Purpose.',
    '**Functions:** [`start`](#function-start)',
    '**Types:** [`Options`](#interface-options)',
    '## function `start`',
    '```ts\nfunction start(options: Options): void;\n```',
    'Runs.',
    'Example:',
    "```ts\nstart({ name: 'a' });\n```",
    'See also [`Options`](#interface-options).',
    '## interface `Options`',
    '```ts\ninterface Options extends Base\n```',
    'Options of `run`.',
    '- `name: string`\n- `limitMs?: number` —\n  The limit.',
    'See also [`Base`](supporting-types.md#interface-base).',
  ]);
});
