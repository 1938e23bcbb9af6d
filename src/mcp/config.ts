import { aBoolean, anObject, anything, type Check, oneOf, shape } from '../internal/check.js';
import { type Fields, isRecord } from '../internal/json.js';
import { anEnvironment, aPath, isFilled, isSystemString } from '../node/checks.js';

/** A server that is started as a child process. */
export interface McpStdioServer {
  /** A program, which is run without a shell. */
  command: string;
  args?: readonly string[];
  /** Its variables. It inherits only the few that programs need, such as `PATH` and `HOME`. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  disabled?: boolean;
}

/** A server that is reached over streamable HTTP. */
export interface McpHttpServer {
  url: string;
  headers?: Record<string, string>;
  disabled?: boolean;
}

/** The servers by name, as other MCP clients' config files have them. */
export interface McpConfig {
  mcpServers: Record<string, ServerEntry>;
}

export type ServerEntry = McpStdioServer | McpHttpServer;

/** Other clients' keys, whose loss allows nothing more. One that restricts, such as `disabledTools`, is refused. */
const IGNORED = ['alwaysAllow', 'autoApprove', 'description', 'icon', 'name', 'note', 'source', 'timeout', 'trust'];
const common = { disabled: aBoolean, ...Object.fromEntries(IGNORED.map((key) => [key, anything])) };

/** Unlike `expecting`, it does not quote the value, which may be a credential. */
function discreetly(expected: string, test: (value: unknown) => boolean): Check {
  return (value, path) => {
    if (!test(value)) throw new TypeError(`${path} must be ${expected}.`);
  };
}

const aStdioKind = oneOf(['stdio', 'local']);
const anHttpKind = oneOf(['http', 'streamable-http', 'streamable_http', 'streamableHttp', 'remote']);

const aStdioServer = shape({
  command: discreetly('the name or path of a program', isFilled),
  args: discreetly('a list of strings without NUL', (value) => Array.isArray(value) && value.every(isSystemString)),
  env: (value, path) => {
    discreetly('an object of names and values', isRecord)(value, path);
    anEnvironment(value, path);
  },
  cwd: aPath,
  type: aStdioKind,
  transport: aStdioKind,
  ...common,
});

const anHttpServer = shape({
  url: discreetly('an http or https URL with no user or password; put credentials in headers', isHttpUrl),
  headers: discreetly('an object of header names and one-line Latin-1 strings', areHeaders),
  type: anHttpKind,
  transport: anHttpKind,
  ...common,
});

/** The entries that are switched on. All are checked before any is started. */
export function enabledServers(config: unknown): [name: string, entry: ServerEntry][] {
  // The file may be another client's, with that client's settings beside `mcpServers`.
  anObject(config, 'The MCP config');
  const { mcpServers } = config as Fields;
  anObject(mcpServers, 'mcpServers');
  const entries = Object.entries(mcpServers as Fields).filter(
    ([, entry]) => !(isRecord(entry) && entry.disabled === true),
  );
  for (const [name, entry] of entries) checkEntry(entry, `mcpServers.${name}`);
  return entries as [string, ServerEntry][];
}

export function isStdio(entry: ServerEntry): entry is McpStdioServer {
  return (entry as Partial<McpStdioServer>).command !== undefined;
}

function checkEntry(entry: unknown, path: string): void {
  discreetly('an object with "command" or "url"', isRecord)(entry, path);
  const { command, url } = entry as Fields;
  if ((command === undefined) === (url === undefined)) {
    throw new TypeError(`${path} must have either "command", to start a server, or "url", to reach one.`);
  }
  (command === undefined ? anHttpServer : aStdioServer)(entry, path);
}

function isHttpUrl(value: unknown): boolean {
  if (typeof value !== 'string' || !URL.canParse(value)) return false;
  const { protocol, username, password } = new URL(value);
  return /^https?:$/.test(protocol) && username === '' && password === '';
}

function areHeaders(value: unknown): boolean {
  if (!isRecord(value) || !Object.values(value).every((each) => typeof each === 'string')) return false;
  try {
    return Boolean(new Headers(value as Record<string, string>));
  } catch {
    return false;
  }
}
