import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { leftOutReporter } from './scripts/left-out-reporter.js';

const src = fileURLToPath(new URL('src', import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^loopchart$/, replacement: `${src}/index.ts` },
      { find: /^loopchart\/(sqlite|postgres)$/, replacement: `${src}/stores/$1/index.ts` },
      { find: /^loopchart\/(.+)$/, replacement: `${src}/$1/index.ts` },
    ],
  },
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    reporters: ['default', leftOutReporter],
    testTimeout: 30_000,
    unstubEnvs: true,
  },
});
