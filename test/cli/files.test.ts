import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { readConfig } from '../../src/cli/files/config.js';
import { chooseServer, connectionTo } from '../../src/cli/server.js';
import { settingsToText, toSettings } from '../../src/cli/settings.js';
import { plain, shellWord } from '../../src/cli/terminal/text.js';
import { tempFolder } from '../support/temp.js';

function read(content: string | Buffer) {
  const path = join(tempFolder(), 'mcp.json');
  writeFileSync(path, content);
  return readConfig(path);
}

describe('a config file', () => {
  const clean = '{\n  "url": "http://é/*a*/",\n  "args": ["a,]"]\n}\n';

  it.each([
    ['a byte order mark', `\uFEFF${clean}`],
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['comments and CR', `// a\n/* b */${clean}`.replaceAll('\n', '\r')],
    ['trailing commas', clean.replace('"]\n', '",],\n')],
  ])('reads the same with %s', (_, content) => {
    expect(read(content)).toEqual(JSON.parse(clean));
  });

  it.each([
    ['', 'line 1, column 1: a value is expected'],
    ['{\r\n  "a": 1,\r\n  "a": 2}', 'line 3, column 3: "a" is given twice'],
    ['{\n  "a": "C:\\Program Files"}', 'line 2, column 8: a backslash in text must be doubled'],
    ['{\n  “a”: 1}', 'line 2, column 3: this is no JSON; put names and text in straight double quotes'],
    ['{\n  "a": [1]\n', 'line 3, column 1: a closing } is missing'],
    [Buffer.from('{"é": 1}', 'latin1'), 'is not UTF-8 text'],
  ])('gives the line and cause for %j', (content, message) => {
    expect(() => read(content)).toThrow(message);
  });
});

it.each([1, 2])('reads the settings of version %i whole', (version) => {
  const saved = JSON.parse(readFileSync(new URL(`settings-v${version}.json`, import.meta.url), 'utf8'));
  expect(JSON.parse(settingsToText(toSettings(saved)))).toEqual({ ...saved, version: 2 });
  expect(() => toSettings({ ...saved, deny: undefined })).toThrow('settings.deny must be a list');
});

it("asks for the vendor's key before any request", () => {
  vi.stubEnv('ANTHROPIC_BASE_URL', undefined);
  vi.stubEnv('ANTHROPIC_API_KEY', undefined);
  expect(() => connectionTo(chooseServer('anthropic'))).toThrow('needs a key; set ANTHROPIC_API_KEY');
});

it.each(['', '/a b', "it's", '$(a) `b` "c" \\ !d *', '~', 'é\n\x1b[2J'])('prints %j as one word of a shell', (word) => {
  expect(execFileSync('bash', ['-c', `printf '<%s>' ${plain(shellWord(word))}`], { encoding: 'utf8' })).toBe(
    `<${word}>`,
  );
});
