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
  'test/embedding/{browser-bundle,parent-example,server-example}.test.ts',
  'test/explore/seeded-faults.test.ts',
  'test/inspect/socket.test.ts',
  'test/mcp/{official,processes}.test.ts',
  'test/paths/{long-runs,paths,rules}.test.ts',
  'test/project/{examples,repair,services}.test.ts',
  'test/prove/{oracle,prove}.test.ts',
  'test/recorded/version-1.test.ts',
  'test/reference/reference.test.ts',
  'test/rules/enforcement.test.ts',
  'test/streaming/limits.test.ts',
  'test/temporal/**/*.test.ts',
  'test/testing/{agent-under-test,stateful-guardrails}.test.ts',
  'test/threads/processes.test.ts',
  'test/visualizer/{firefox,opening,recordings}.test.ts',
];

/** Each needs a process of its own: it mocks or reloads a module, or leaves a crashed thread's waiters polling. */
const ISOLATED = [
  'test/ai-sdk/**/*.test.ts',
  'test/explore/explore.test.ts',
  'test/providers/lazy-sdk.test.ts',
  'test/threads/**/*.test.ts',
];

// Not `exclude`, which would switch the flag of that name off.
const without = (patterns: string[]): string[] => patterns.map((pattern) => `!${pattern}`);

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
        include: ['test/**/*.test.{ts,tsx}', ...without([...SLOW, ...ISOLATED])],
        isolate: false,
        setupFiles: ['test/support/reset.ts'],
      }),
      project({ name: 'isolated', include: [...ISOLATED, ...without(SLOW)] }),
      project({ name: 'slow', include: SLOW, testTimeout: 120_000 }),
    ],
  },
});
