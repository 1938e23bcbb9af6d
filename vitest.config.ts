import { fileURLToPath } from 'node:url';
import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { leftOutReporter } from './scripts/left-out-reporter.js';

const src = fileURLToPath(new URL('src', import.meta.url));

/** These start a program for each test, move many megabytes, or try every case. `npm run test:slow` runs them. */
const SLOW = [
  'test/ai-sdk/page.test.ts',
  'test/cli/**/*.test.ts',
  'test/combinators/long.test.ts',
  'test/compaction/{kill,llama}.test.ts',
  'test/conformance/splits.test.ts',
  'test/durability/{kill,sqlite-file}.test.ts',
  'test/embedding/{parent,server}-example.test.ts',
  'test/explore/seeded-faults.test.ts',
  'test/inspect/socket.test.ts',
  'test/mcp/processes.test.ts',
  'test/paths/{long-runs,paths,rules}.test.ts',
  'test/project/{examples,repair,services}.test.ts',
  'test/prove/oracle.test.ts',
  'test/recorded/version-1.test.ts',
  'test/rules/enforcement.test.ts',
  'test/streaming/limits.test.ts',
  'test/temporal/**/*.test.ts',
  'test/testing/agent-under-test.test.ts',
  'test/threads/processes.test.ts',
];

/** These mock or reload a module, so each needs a process of its own. */
const MOCKING = ['test/ai-sdk/server-on-6.test.ts', 'test/explore/explore.test.ts', 'test/providers/lazy-sdk.test.ts'];

const resolve = {
  alias: [
    { find: /^loopchart$/, replacement: `${src}/index.ts` },
    { find: /^loopchart\/(sqlite|postgres)$/, replacement: `${src}/stores/$1/index.ts` },
    { find: /^loopchart\/(.+)$/, replacement: `${src}/$1/index.ts` },
  ],
};

const project = (test: TestProjectInlineConfiguration['test']): TestProjectInlineConfiguration => ({
  resolve,
  test: { testTimeout: 30_000, unstubEnvs: true, ...test },
});

export default defineConfig({
  resolve,
  test: {
    reporters: ['default', leftOutReporter],
    maxWorkers: '100%',
    projects: [
      // Loading the library costs more than most files' tests do, so these files share their worker's modules.
      project({
        name: 'quick',
        // Not `exclude`, which would switch the flag of that name off.
        include: ['test/**/*.test.{ts,tsx}', ...[...SLOW, ...MOCKING].map((pattern) => `!${pattern}`)],
        isolate: false,
        setupFiles: ['test/support/reset.ts'],
      }),
      project({ name: 'mocking', include: MOCKING }),
      project({ name: 'slow', include: SLOW }),
    ],
  },
});
