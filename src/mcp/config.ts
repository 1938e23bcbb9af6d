import { resolve } from 'node:path';
import { attempt } from '../internal/attempt.js';
import { aBoolean, anObject, anything, oneOf, shape } from '../internal/check.js';
import { type Fields, fieldsOf, isRecord } from '../internal/json.js';
import { anEnvironment, aPath, discreetly, isFilled, isSystemString } from '../node/checks.js';
import { expandHttp, expandStdio } from './expand-entry.js';
import { Expander, type Scope, type Variables } from './variables.js';

/** A server that is started as a child process. */
export interface McpStdioServer {
  /** A program, which is run without a shell. */
  command: string;
  args?: readonly string[];
  /** Its variables. It inherits only the few that programs need, such as `PATH` and `HOME`. */
  env?: Record<string, string | undefined>;
  /** A file of `NAME=value` lines, which adds to `env`. */
  envFile?: string;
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

/** The servers by name, as VS Code's `mcp.json` has them. */
export interface McpEditorConfig {
  servers: Record<string, ServerEntry>;
  /** What `${input:id}` may stand for. Of each, only `id` and `default` are read. */
  inputs?: readonly object[];
}

/** An entry that is checked and expanded. */
export interface ServerConfig {
  name: string;
  entry: ServerEntry;
  /** The values that came from variables, each with its reference. No message may hold them. */
  expansions: ReadonlyMap<string, string>;
  warnings: string[];
}

/** The options that say what a config's references stand for. */
export interface McpScope {
  /** What `${NAME}` is looked up in: `process.env` by default. With `false`, nothing is expanded. */
  variables?: Variables | false;
  /** What `${workspaceFolder}` stands for, and where a relative `envFile` is. By default, the current folder. */
  workspaceFolder?: string;
}

export type ServerEntry = McpStdioServer | McpHttpServer;

/** Other clients' keys, whose loss allows nothing more. One that restricts, such as `disabledTools`, is refused. */
const IGNORED = [
  'alwaysAllow',
  'autoApprove',
  'description',
  'icon',
  'name',
  'note',
  'source',
  'timeout',
  'trust',
  'dev',
  'gallery',
  'version',
];
const common = { disabled: aBoolean, ...Object.fromEntries(IGNORED.map((key) => [key, anything])) };

const aStdioKind = oneOf(['stdio', 'local']);
const anHttpKind = oneOf(['http', 'streamable-http', 'streamable_http', 'streamableHttp', 'remote']);

const aStdioServer = shape({
  command: discreetly('the name or path of a program', isFilled),
  args: discreetly('a list of strings without NUL', (value) => Array.isArray(value) && value.every(isSystemString)),
  env: anEnvironment,
  envFile: discreetly('the path of a file', isFilled),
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
export function enabledServers(config: unknown, options: McpScope = {}): ServerConfig[] {
  anObject(config, 'The MCP config');
  const { key, servers, inputs } = serversIn(config as Fields);
  anObject(servers, key);
  const { variables = process.env, workspaceFolder = '.' } = options;
  const scope: Scope = { variables, workspaceFolder: resolve(workspaceFolder), inputs };
  return Object.entries(servers as Fields)
    .filter(([, entry]) => fieldsOf(entry).disabled !== true)
    .map(([name, given]) => {
      const expander = new Expander(scope);
      const entry = readEntry(given, `${key}.${name}`, expander, scope.workspaceFolder, key !== 'mcpServers');
      const warnings = expander.gaps.map((gap) => `${gap} It is passed on as it is written.`);
      return { name, entry, expansions: expander.expansions, warnings };
    });
}

/** The file may be another client's, with that client's settings beside the servers. */
function serversIn({ mcpServers, servers, inputs, mcp }: Fields): { key: string; servers: unknown; inputs: unknown } {
  if (mcpServers !== undefined) return { key: 'mcpServers', servers: mcpServers, inputs };
  if (servers !== undefined) return { key: 'servers', servers, inputs };
  if (isRecord(mcp) && mcp.servers !== undefined)
    return { key: 'mcp.servers', servers: mcp.servers, inputs: mcp.inputs };
  throw new TypeError(
    'mcpServers must be an object of servers by name; the config has neither it nor VS Code\'s "servers".',
  );
}

export function isStdio(entry: ServerEntry): entry is McpStdioServer {
  return (entry as Partial<McpStdioServer>).command !== undefined;
}

function readEntry(entry: unknown, path: string, expander: Expander, folder: string, isEditors: boolean): ServerEntry {
  discreetly('an object with "command" or "url"', isRecord)(entry, path);
  const { command, url } = entry as Fields;
  if ((command === undefined) === (url === undefined)) {
    throw new TypeError(`${path} must have either "command", to start a server, or "url", to reach one.`);
  }
  if (command === undefined) {
    const expanded: unknown = expandHttp(entry as Fields, path, expander);
    anHttpServer(expanded, path);
    return expanded as McpHttpServer;
  }
  const given: unknown = isEditors ? withTextVariables(entry as Fields) : entry;
  aStdioServer(given, path);
  const expanded = expandStdio(given as McpStdioServer, path, expander, folder);
  // VS Code starts a server in the workspace.
  return isEditors ? { ...expanded, cwd: resolve(folder, expanded.cwd ?? '.') } : expanded;
}

/** VS Code also takes a number for a variable, and null to remove one. */
function withTextVariables(entry: Fields): Fields {
  if (!isRecord(entry.env)) return entry;
  const texts = Object.entries(entry.env).map(([name, value]) => [
    name,
    typeof value === 'number' ? String(value) : (value ?? undefined),
  ]);
  return { ...entry, env: Object.fromEntries(texts) };
}

function isHttpUrl(value: unknown): boolean {
  if (typeof value !== 'string' || !URL.canParse(value)) return false;
  const { protocol, username, password } = new URL(value);
  return /^https?:$/.test(protocol) && username === '' && password === '';
}

function areHeaders(value: unknown): boolean {
  if (!isRecord(value) || !Object.values(value).every((each) => typeof each === 'string')) return false;
  return attempt(() => new Headers(value as Record<string, string>)) !== undefined;
}
