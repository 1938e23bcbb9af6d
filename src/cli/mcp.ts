import { homedir } from 'node:os';
import { basename, dirname } from 'node:path';
import { messageOf, toFault } from '../internal/fault.js';
import { enabledServers, isStdio, type McpConfig } from '../mcp/config.js';
import type { McpConnection } from '../mcp/index.js';
import type { Io } from './command.js';
import { UsageError } from './exit.js';
import { readConfig } from './files/config.js';
import type { Settings } from './settings.js';

const CLIENT = '@modelcontextprotocol/client';

/** The run's `--mcp` file, checked. */
export interface McpFile {
  config: McpConfig;
  workspaceFolder: string;
  envFiles: string[];
}

/** Only a run that has servers loads the client, which is an optional peer. */
export async function connectServers(
  file: McpFile | undefined,
  { yes }: Settings,
  { screen, signal }: Io,
): Promise<McpConnection> {
  if (!file) return { tools: [], close: async () => {} };
  const { config, workspaceFolder } = file;
  const { connectMcp } = await import('../mcp/index.js').catch((error: unknown) => {
    const { code, message } = toFault(error);
    if (code !== 'ERR_MODULE_NOT_FOUND' || !message.includes(CLIENT)) throw error;
    throw new Error(`--mcp needs the MCP client; install it beside loopchart: npm install ${CLIENT}`, { cause: error });
  });
  screen.say('Connecting to MCP servers…', 'dim');
  return connectMcp(config, {
    signal,
    workspaceFolder,
    // Like `bash`, a server's tool is not confined to the folder.
    needsApproval: !yes,
    onWarning: (message) => screen.say(`! ${message}`, 'yellow'),
  });
}

/** An editor's file lies in a folder of its own, inside the project that it is for. One at home is for any project. */
function projectOf(file: string): string | undefined {
  const project = dirname(dirname(file));
  return ['.vscode', '.cursor'].includes(basename(dirname(file))) && project !== homedir() ? project : undefined;
}

export function readMcpFile({ mcpFile: path, folder }: Settings): McpFile | undefined {
  if (path === undefined) return undefined;
  const workspaceFolder = projectOf(path) ?? folder;
  const config = readConfig(path) as McpConfig;
  try {
    const entries = enabledServers(config, { workspaceFolder }).map(({ entry }) => entry);
    return { config, workspaceFolder, envFiles: entries.filter(isStdio).flatMap(({ envFile }) => envFile ?? []) };
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}`, { cause: error });
  }
}
