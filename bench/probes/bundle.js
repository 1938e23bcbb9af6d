import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The main entry, minified for a browser and gzipped: with every export, and with those that a small page imports. */
export async function measure() {
  const [all, few] = await Promise.all(['*', '{ agent, createToolkit, defineTool }'].map(bytesOf));
  return { ...all, smallPage: few.eager };
}

/** What loads at once, which is all that a run over Chat Completions with `fetch` needs, and what loads on demand. */
async function bytesOf(names) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    stdin: { contents: `export ${names} from './dist/index.js';`, resolveDir: ROOT },
    outdir: '.',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    metafile: true,
    write: false,
  });
  const importsOf = (chunk, wanted) =>
    metafile.outputs[chunk].imports.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  const sourceOf = (chunk) => metafile.outputs[chunk].entryPoint;
  const holdsSdk = (chunk) => Object.keys(metafile.outputs[chunk].inputs).some((path) => path.includes('/openai/'));

  // A set's loop also visits what is added during it.
  const eager = new Set(['stdin.js']);
  for (const chunk of eager) for (const path of importsOf(chunk, 'import-statement')) eager.add(path);
  assert(![...eager].some(holdsSdk), 'The SDK loads at once.');
  for (const chunk of [...eager].flatMap((each) => importsOf(each, 'dynamic-import'))) {
    const isUnused = holdsSdk(chunk) || /\/codec\d*\.js$/.test(sourceOf(chunk));
    assert(isUnused, `${sourceOf(chunk)} loads on demand; count it if a plain run fetches it.`);
  }

  const bytes = { eager: 0, sdk: 0, styles: 0 };
  for (const { path, contents } of outputFiles) {
    const chunk = path.slice(ROOT.length);
    bytes[eager.has(chunk) ? 'eager' : holdsSdk(chunk) ? 'sdk' : 'styles'] += gzipSync(contents).length;
  }
  return bytes;
}
