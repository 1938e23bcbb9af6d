import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Every export of the main entry, minified for a browser and gzipped: what loads at once, and what loads on demand. */
export async function measure() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['dist/index.js'],
    outdir: '.',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    metafile: true,
    write: false,
  });
  // A set's loop also visits what is added during it.
  const eager = new Set(['index.js']);
  for (const chunk of eager) {
    const { imports, inputs } = metafile.outputs[chunk];
    assert(!Object.keys(inputs).some((path) => path.includes('node_modules/openai/')), 'The SDK loads at once.');
    for (const { kind, path } of imports) if (kind === 'import-statement') eager.add(path);
  }
  const bytes = { eager: 0, lazy: 0 };
  for (const { path, contents } of outputFiles) {
    bytes[eager.has(path.slice(ROOT.length)) ? 'eager' : 'lazy'] += gzipSync(contents).length;
  }
  return bytes;
}
