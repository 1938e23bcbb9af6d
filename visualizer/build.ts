// Builds the visualizer as one HTML file, so that the same page can be served, or saved with a recording inside.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build, type Rolldown } from 'vite';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// The page holds only React's production runtime, and Vite compiles JSX for the one that this names.
process.env.NODE_ENV = 'production';

const [{ output }] = (await build({
  root: here('..'),
  configFile: false,
  logLevel: 'warn',
  define: { 'process.env.NODE_ENV': '"production"' },
  build: {
    write: false,
    cssTarget: 'esnext',
    license: true,
    lib: { entry: here('main.tsx'), formats: ['iife'], name: 'visualizer' },
  },
})) as [Rolldown.RolldownOutput];

const asset = (suffix: string): string => {
  const found = output.find(({ fileName }) => fileName.endsWith(suffix));
  if (found?.type !== 'asset') throw new Error(`The build made no ${suffix}.`);
  return String(found.source);
};

// Either sequence would end the script's element early, or keep it from ending.
// HTML would also replace a NUL, of which the layout library has some, and the script would no longer match its hash.
const script = output[0].code.replace(/<(?=\/script|!--)/gi, '\\x3C').replaceAll('\0', '\\x00');
const parts: Record<string, string> = {
  hash: createHash('sha256').update(script).digest('base64'),
  style: asset('.css'),
  script,
  notices: asset('license.md').replaceAll('<', '&lt;'),
};
const page = readFileSync(here('page.html'), 'utf8').replace(/\{\{(\w+)\}\}/g, (_, name: string) => parts[name] ?? '');

mkdirSync(here('../dist/visualizer'), { recursive: true });
writeFileSync(here('../dist/visualizer/index.html'), page);
