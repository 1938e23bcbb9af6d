import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { commandPasses } from 'loopchart/node';
import { expect, test } from 'vitest';
import { REDACTED, StreamScrubber, scrub, secretsAmong } from '../../src/internal/secrets.js';
import { workspace } from './workspace.js';

const KEY = `sk-proj-${createHash('sha512').update('made up').digest('hex')}`;
const ctx = { signal: new AbortController().signal, secrets: [KEY] };
const piecesIn = (text) => KEY.match(/.{8}/g).filter((piece) => text.includes(piece));
const x = (count) => 'x'.repeat(count);

test.each([
  ['the end of a long line', 'read', { path: 'f' }, x(1900) + KEY + x(200)],
  ['the end of an excerpt', 'grep', { pattern: 'needle' }, `needle${x(300)}${KEY}${x(200)}`],
  ['the start of an excerpt', 'grep', { pattern: 'needle' }, `${x(500)}${KEY} needle${x(500)}`],
  ['the end of a chunk', 'grep', { pattern: 'needle' }, `${x(65_500)}${KEY} needle`],
  ['the end of the head', 'bash', { command: 'cat f' }, x(9900) + KEY + x(30_000)],
  ['the start of the tail', 'bash', { command: 'cat f' }, x(30_000) + KEY + x(19_900)],
  [
    'a pause in the output',
    'bash',
    { command: 'head -c 9950 f; sleep 0.1; tail -c +9951 f' },
    x(9900) + KEY + x(30_000),
  ],
  ['a kill', 'bash', { command: 'head -c 100 f; kill -9 $$' }, KEY],
])('a key across %s is redacted by %s', async (_, name, args, content) => {
  const { toolkit } = await workspace({ f: content });
  const result = JSON.stringify(await toolkit.get(name).run(args, ctx));
  expect(piecesIn(result)).toEqual([]);
  expect(result).toContain(REDACTED);
});

test('a key across the cut of commandPasses is redacted', async () => {
  const { root } = await workspace({ f: x(5000) + KEY + x(3900) });
  const { reason } = await commandPasses('cat f; exit 1', { cwd: root })({}, ctx);
  expect(piecesIn(reason)).toEqual([]);
  expect(reason).toContain(REDACTED);
});

test('grep cannot spell out a key by matching parts of it', async () => {
  const { toolkit } = await workspace({ f: `KEY=${KEY}\n` });
  expect(await toolkit.get('grep').run({ pattern: KEY.slice(0, 12) }, ctx)).toBe('No matches.');
});

test('a stream is scrubbed as its whole text is, wherever it is split', () => {
  const secrets = secretsAmong(['sk-1234s', 'sk-1234s-longer', 'lm-studio']);
  const texts = fc.array(fc.constantFrom(...secrets, 'sk-', 's', ' ', '-long', '😀')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), (text, size) => {
      const scrubber = new StreamScrubber(secrets);
      const pieces = text.match(new RegExp(`.{1,${size}}`, 'g')) ?? [];
      expect(pieces.map((piece) => scrubber.push(piece)).join('') + scrubber.end()).toBe(scrub(text, secrets));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
