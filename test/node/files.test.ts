import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { workspace } from './workspace.js';

const FORMS = {
  LF: (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  CR: (text) => Buffer.from(text.replaceAll('\n', '\r')),
  'a byte order mark': (text) => Buffer.from(`\uFEFF${text}`),
  'UTF-16LE': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};

test.each(Object.entries(FORMS))('a file with %s reads the same, and keeps its form', async (_, form) => {
  const { at, ok } = await workspace({ a: form('één\ntwo 😀\nthree\n') });
  expect(await ok('read', { path: 'a' })).toBe('1\téén\n2\ttwo 😀\n3\tthree');
  expect(await ok('grep', { pattern: '^two .$' })).toBe('a:2:two 😀');
  await ok('edit', { path: 'a', oldString: 'één\ntwo', newString: '1\n1½\n2' });
  expect(readFileSync(at('a'))).toEqual(form('1\n1½\n2 😀\nthree\n'));
  await ok('write', { path: 'a', content: 'x\r\ny\n' });
  expect(readFileSync(at('a'))).toEqual(form('x\ny\n'));
});

test('says when it does not write the line endings that it is given', async () => {
  const { ok, fails, text } = await workspace({ lf: 'a\n', crlf: 'a\r\n' });
  expect(await ok('write', { path: 'lf', content: 'GET /\r\n' })).toContain('each CRLF was written as LF');
  expect(await ok('edit', { path: 'lf', oldString: '/', newString: '/\r\n' })).toContain('each CRLF was written as LF');
  expect(await fails('edit', { path: 'crlf', oldString: '\r\n', newString: '\n' })).toContain('Nothing would change');
  expect([text('lf'), text('crlf')]).toEqual(['GET /\n\n', 'a\r\n']);
});

describe('read', () => {
  test('pages, and says where to go on', async () => {
    const { ok, fails } = await workspace({ a: 'a\n\nc\nd', empty: '' });
    expect(await ok('read', { path: 'a', offset: 2, limit: 2 })).toBe(
      '2\t\n3\tc\n[Cut after line 3. Read on with offset 4.]',
    );
    expect(await ok('read', { path: 'a', offset: 4, limit: 1 })).toBe('4\td');
    expect(await fails('read', { path: 'a', offset: 5 })).toContain('ends at line 4');
    expect(await ok('read', { path: 'empty' })).toBe('[The file is empty.]');
  });

  test('caps output whatever the limit, and cuts a long line between characters', async () => {
    const { ok } = await workspace({ many: 'some text\n'.repeat(50_000), long: `a${'😀'.repeat(200_000)}\nnext` });
    const many = await ok('read', { path: 'many', limit: 1e9 });
    expect(many.length).toBeLessThan(50_100);
    expect(many).toMatch(/\n(\d+)\tsome text\n\[Cut after line \1\./);
    expect(await ok('read', { path: 'long' })).toBe(`1\ta${'😀'.repeat(999)}[rest of line cut]\n2\tnext`);
  });

  test.each(['\r\n', 'é\r\n'])('joins %j across chunks', async (end) => {
    const { ok } = await workspace({ a: `${'a'.repeat(65_535)}${end}b` });
    expect(await ok('read', { path: 'a', offset: 2 })).toBe('2\tb');
    expect(await ok('grep', { pattern: '\\r|\\uFFFD' })).toBe('No matches.');
  });
});

describe('edit and write', () => {
  test('insert replacements as they are', async () => {
    const { ok, text } = await workspace({ a: 'a.* a.*' });
    await ok('edit', { path: 'a', oldString: 'a.*', newString: "$& $1 $$ $'", replaceAll: true });
    expect(text('a')).toBe("$& $1 $$ $' $& $1 $$ $'");
  });

  test('refuse an edit that is missing, ambiguous or empty', async () => {
    const { fails, text } = await workspace({ a: 'aaa😀' });
    const edit = (oldString, newString = 'x') => fails('edit', { path: 'a', oldString, newString });
    expect(await edit('b')).toContain('is not in');
    expect(await edit('aa')).toContain('occurs 2 times');
    expect(await edit('')).toContain('oldString');
    expect(await edit('aaa', 'aaa')).toContain('the same');
    expect(await edit('\uD83D')).toContain('half a character');
    expect(text('a')).toBe('aaa😀');
  });

  test('keep mixed endings line by line', async () => {
    const { ok, text } = await workspace({ a: 'a\r\nb\nc\r\nd\re\r\n' });
    await ok('edit', { path: 'a', oldString: 'a\nb\nc', newString: 'A\nB\nC' });
    expect(text('a')).toBe('A\r\nB\nC\r\nd\re\r\n');
    await ok('write', { path: 'a', content: 'new\nA\nB\nC\nd\re\n' });
    expect(text('a')).toBe('new\r\nA\r\nB\nC\r\nd\re\r\n');
  });

  test('agree with replaceAll on any text, in any form', async () => {
    const { at, ok } = await workspace();
    const texts = (minLength) => fc.string({ unit: fc.constantFrom('a', 'b', '\n', '😀'), minLength, maxLength: 4 });
    const forms = fc.constantFrom(...Object.values(FORMS));
    await fc.assert(
      fc.asyncProperty(forms, texts(0), texts(1), texts(0), async (form, around, oldString, newString) => {
        fc.pre(oldString !== newString);
        const before = `${around}${oldString}${around}\n`;
        writeFileSync(at('a'), form(before));
        await ok('edit', { path: 'a', oldString, newString, replaceAll: true });
        expect(readFileSync(at('a'))).toEqual(form(before.replaceAll(oldString, newString)));
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('create folders, keep the mode, and leave no draft', async () => {
    const { at, ok, text } = await workspace();
    await ok('write', { path: 'bin/new/run', content: 'a\r\n' });
    chmodSync(at('bin/new/run'), 0o773);
    await ok('edit', { path: 'bin/new/run', oldString: 'a', newString: 'b' });
    expect([text('bin/new/run'), statSync(at('bin/new/run')).mode & 0o777]).toEqual(['b\r\n', 0o773]);
    expect(readdirSync(at('bin/new'))).toEqual(['run']);
  });

  test.skipIf(process.getuid() === 0)('respect a read-only file', async () => {
    const { at, fails, text } = await workspace({ a: 'a' });
    chmodSync(at('a'), 0o444);
    expect(await fails('write', { path: 'a', content: 'b' })).toContain('permission denied');
    expect(text('a')).toBe('a');
  });

  test('never corrupt a file that they cannot decode or hold', async () => {
    const files = {
      latin: Buffer.from('café x', 'latin1'),
      binary: Buffer.from('x\0y'),
      huge: Buffer.from(`x\n${'a'.repeat(10_100_000)}`),
    };
    const { at, ok, fails } = await workspace(files);
    const edit = (path) => fails('edit', { path, oldString: 'x', newString: 'z' });
    expect(await edit('latin')).toContain('not valid UTF-8');
    expect(await edit('binary')).toContain('binary');
    expect(await edit('huge')).toContain('over 10 MB');
    expect(await fails('read', { path: 'binary' })).toContain('binary');
    expect(await ok('read', { path: 'latin' })).toMatch(/^1\tcaf\uFFFD x\n.*not valid UTF-8/);
    expect(await fails('write', { path: 'latin', content: 'caf\uFFFD z' })).toContain('Convert');
    for (const [name, bytes] of Object.entries(files)) expect(readFileSync(at(name)).equals(bytes)).toBe(true);
  });

  test('lose none of many parallel edits, under any name of the file', async () => {
    const numbers = Array.from({ length: 30 }, (_, n) => n);
    const { at, ok, fails, text } = await workspace({ a: numbers.map((n) => `<${n}>`).join('') });
    symlinkSync('a', at('link'));
    await Promise.all([
      fails('edit', { path: 'a', oldString: 'absent', newString: '' }),
      ...numbers.map((n) => ok('edit', { path: n % 2 ? 'a' : 'link', oldString: `<${n}>`, newString: `(${n})` })),
    ]);
    expect(text('a')).toBe(numbers.map((n) => `(${n})`).join(''));
  });

  test('apply parallel calls on one file in call order', async () => {
    const { ok } = await workspace();
    const outputs = await Promise.all([
      ok('write', { path: 'new/a', content: 'one' }),
      ok('edit', { path: 'new/a', oldString: 'one', newString: 'two' }),
      ok('read', { path: 'new/a' }),
    ]);
    expect(outputs[2]).toBe('1\ttwo');
  });
});

describe('a file that is not UTF-8', () => {
  const latin = Buffer.from('name=Müller\r\nport=80\r\n', 'latin1');

  test('is named by grep, which still finds its ASCII', async () => {
    const { ok } = await workspace({ latin, valid: 'a real \uFFFD' });
    const note = '[Not valid UTF-8, so characters outside ASCII may have been missed: latin.]';
    expect(await ok('grep', { pattern: 'Müller' })).toBe(`No matches.\n${note}`);
    expect(await ok('grep', { pattern: 'port' })).toBe(`latin:2:port=80\n${note}`);
  });

  test('takes only ASCII from write, which says what went', async () => {
    const { at, ok, fails, text } = await workspace({ latin, wide: Buffer.from('ab', 'utf16le') });
    expect(await fails('write', { path: 'latin', content: 'name=Müller\n' })).toContain('change its encoding');
    expect(readFileSync(at('latin'))).toEqual(latin);
    expect(await ok('write', { path: 'latin', content: 'port=81\n' })).toContain('not valid UTF-8');
    expect(text('latin')).toBe('port=81\r\n');
    expect(await ok('write', { path: 'wide', content: 'ab' })).toContain('is now UTF-8');
  });

  test('is not suspected in a huge file that is loaded to the middle of a character', async () => {
    const { ok } = await workspace({ huge: `ab${'😀'.repeat(2_600_000)}` });
    expect(await ok('write', { path: 'huge', content: 'é' })).toBe('Replaced huge (2 bytes).');
  });
});

test('half a character is never written', async () => {
  const { fails, text } = await workspace({ a: 'a' });
  expect(await fails('write', { path: 'a', content: '\uD83D' })).toContain('half a character');
  expect(await fails('edit', { path: 'a', oldString: 'a', newString: '\uD83D' })).toContain('half a character');
  expect(text('a')).toBe('a');
});

describe('mixed line endings', () => {
  const csv = 'id,note\r\n1,"a\nb"\r\n2,"c"\r\n';

  test.each([
    ['rows that swap', csv, 'id,note\r\n2,"c"\r\n1,"a\nb"\r\n'],
    ['a changed row below a new one', csv, 'id,note\r\n0,"z"\r\n1,"A\nb"\r\n2,"c"\r\n'],
    ['a row that goes as another comes', csv, 'id,note\r\n2,"c"\r\n3,"d"\r\n4,"e"\r\n'],
    ['repeated lines, of which the first go', 'a\r\n\r\n\r\nb\n\n\nc\n', 'b\n\n\nc\n'],
  ])('stay with %s', async (_, before, after) => {
    const { ok, text } = await workspace({ a: before, b: before });
    const [oldString, content] = [before, after].map((each) => each.replaceAll('\r', ''));
    expect(await ok('write', { path: 'a', content })).toContain('mixes line endings');
    expect(await ok('edit', { path: 'b', oldString, newString: content })).toContain('mixes line endings');
    expect([text('a'), text('b')]).toEqual([after, after]);
  });

  test('follow distinct lines into any order', async () => {
    const { at, ok, text } = await workspace();
    const lines = ['a\r\n', 'b\n', 'c\r\n', 'd\n', 'e\r\n', '\n'];
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(lines), async (kept) => {
        writeFileSync(at('a'), lines.join(''));
        await ok('write', { path: 'a', content: kept.join('').replaceAll('\r', '') });
        expect(text('a')).toBe(kept.join(''));
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  test('are taken as given from a text that holds a CRLF', async () => {
    const { ok, text } = await workspace({ a: csv });
    await ok('write', { path: 'a', content: `${csv}3,"d\ne"\r\n` });
    expect(text('a')).toBe(`${csv}3,"d\ne"\r\n`);
  });
});
