import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { linkedFile } from '../../src/node/workspace/paths.js';
import { readBytes, readLines } from '../../src/node/workspace/read-file.js';
import { eventually, workspace } from './workspace.js';

test.runIf(process.platform === 'linux')('a read that is bounded, left or cancelled closes its file', async () => {
  const { root, at } = await workspace({ long: 'line\n'.repeat(100_000) });
  const controller = new AbortController();
  const { signal } = controller;
  const lines = () => readLines(at('long'), 100, { signal, secrets: [] });
  const readUntilCancelled = async () => {
    for await (const _ of lines()) controller.abort();
  };

  expect((await readBytes(at('long'), 10, signal)).length).toBe(11);
  for await (const _ of lines()) break;
  await expect(readUntilCancelled()).rejects.toThrow('aborted');
  // These two start after the cancel.
  await expect(readUntilCancelled()).rejects.toThrow('aborted');
  await expect(readBytes(at('long'), 10, signal)).rejects.toThrow('aborted');

  const openFiles = () => readdirSync('/proc/self/fd').flatMap((fd) => linkedFile(root, `/proc/self/fd/${fd}`) ?? []);
  await eventually(() => expect(openFiles()).toEqual([]));
});
