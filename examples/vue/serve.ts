// npx tsx examples/vue/serve.ts
import { fileURLToPath } from 'node:url';
import { createServer } from 'vite';

const near = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const vite = await createServer({
  root: near('.'),
  configFile: false,
  cacheDir: near('../../node_modules/.vite/vue-example'),
  logLevel: 'warn',
  // An app that has installed the package needs no alias.
  resolve: { alias: { loopchart: near('../../src/index.ts') } },
  server: { host: '127.0.0.1', port: Number(process.env.PORT ?? 5174), cors: false },
});
await vite.listen();
console.log(`The model is scripted. Open ${vite.resolvedUrls?.local[0]}`);
