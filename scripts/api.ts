// Rewrites api/, the report of the public API, and docs/api/, its reference.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readApi } from './api-declarations.js';
import { apiPages } from './api-pages.js';
import { apiReport, undocumented } from './api-report.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const api = readApi(root);

for (const [path, files] of Object.entries({ api: apiReport(api), 'docs/api': apiPages(api, root) })) {
  const folder = join(root, path);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
}
for (const name of undocumented(api)) {
  console.error(`${name} has no doc comment; write one.`);
  process.exitCode = 1;
}
