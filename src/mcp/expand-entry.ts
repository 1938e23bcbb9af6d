import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { toFault } from '../internal/fault.js';
import { type Fields, isRecord } from '../internal/json.js';
import { decodeText } from '../node/decode-text.js';
import type { McpStdioServer } from './config.js';
import type { Expander, Variables } from './variables.js';

const SHELL = /(^|[\\/])(ba|da|k|z)?sh(\.exe)?$/;
const SCRIPT_FLAG = /^-[a-z]*c[a-z]*$/;

/** An entry that is yet to be checked, since a reference may stand for its whole URL. */
export function expandHttp(entry: Fields, path: string, expander: Expander): Fields {
  const url = typeof entry.url === 'string' ? expander.expand(entry.url, `${path}.url`) : entry.url;
  const headers = isRecord(entry.headers) ? expandValues(entry.headers, `${path}.headers`, expander) : entry.headers;
  // A server would get the reference itself for a credential.
  refuseGaps(expander);
  return { ...entry, url, headers };
}

/** The entry with its `envFile` read into `env`. A reference with no value stays, as the server may expand it itself. */
export function expandStdio(entry: McpStdioServer, path: string, expander: Expander, folder: string): McpStdioServer {
  const { command, args = [], cwd, envFile: written } = entry;
  const envFile = written && resolve(folder, expander.expand(written, `${path}.envFile`));
  refuseGaps(expander);
  const fromFile = envFile ? readEnvFile(envFile, `${path}.envFile "${written}"`) : {};
  expander.define(fromFile);
  const own = expandValues(entry.env ?? {}, `${path}.env`, expander) as Variables;
  const env: Record<string, string | undefined> = { ...fromFile, ...own };

  // Such as mcp-remote, which fills in its arguments from the variables that it is given.
  const isOwn = (name: string): boolean => Object.hasOwn(own, name) && own[name] !== expander.variable(name);
  // A shell gets the variable instead: pasted into its script, a value would be read as code.
  const handOver = (name: string): boolean => {
    const value = Object.hasOwn(own, name) ? undefined : expander.variable(name);
    if (value !== undefined) env[name] = value;
    return true;
  };
  const scriptAt = indexOfScript([command, ...args]) - 1;
  return {
    command: expander.expand(command, `${path}.command`),
    args: args.map((arg, at) => expander.expand(arg, `${path}.args[${at}]`, at === scriptAt ? handOver : isOwn)),
    cwd: cwd === undefined ? undefined : expander.expand(cwd, `${path}.cwd`),
    env,
    envFile,
  };
}

function refuseGaps({ gaps }: Expander): void {
  if (gaps.length > 0) throw new TypeError(gaps.join('\n'));
}

function expandValues(fields: Fields, path: string, expander: Expander): Fields {
  const entries = Object.entries(fields).map(([name, value]) => [
    name,
    typeof value === 'string' ? expander.expand(value, `${path}.${name}`) : value,
  ]);
  return Object.fromEntries(entries) as Fields;
}

/** Where the script is in `sh -c SCRIPT`, also behind `env` or `docker run`; or -1. */
function indexOfScript(words: string[]): number {
  const shellAt = words.findIndex((word) => SHELL.test(word));
  const flagAt = shellAt === -1 ? -1 : words.findIndex((word, at) => at > shellAt && SCRIPT_FLAG.test(word));
  return flagAt === -1 ? -1 : flagAt + 1;
}

function readEnvFile(file: string, label: string): Variables {
  try {
    const text = decodeText(readFileSync(file), { fatal: true });
    // Node's parser drops a lone CR, and takes a line of spaces for the start of the next name.
    return parseEnv(text.replace(/\r\n?/g, '\n').replace(/^[ \t]+$/gm, '')) as Variables;
  } catch (error) {
    // The fault's own message has the expanded path.
    const why = error instanceof TypeError ? 'is not UTF-8 text' : `cannot be read (${toFault(error).code})`;
    throw new TypeError(`${label} ${why}.`);
  }
}
