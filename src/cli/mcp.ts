import { homedir } from 'node:os';
import { basename, dirname } from 'node:path';
import { messageOf, toFault } from '../internal/fault.js';
import { enabledServers, type McpConfig } from '../mcp/config.js';
import type { McpConnection } from '../mcp/index.js';
import type { Io } from './command.js';
import { UsageError } from './exit.js';
import { readConfig } from './files/config.js';
import type { Settings } from './settings.js';

const CLIENT = '@modelcontextprotocol/client';

/** The servers in the run's `--mcp` file. Only they load the client, which is an optional peer. */
export async function connectServers(
  { mcpFile, folder, yes }: Settings,
  { screen, signal }: Io,
): Promise<McpConnection> {
  if (mcpFile === undefined) return { tools: [], close: async () => {} };
  const workspaceFolder = projectOf(mcpFile) ?? folder;
  const config = readMcpFile(mcpFile, workspaceFolder);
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

function readMcpFile(path: string, workspaceFolder: string): McpConfig {
  const config = readConfig(path);
  try {
    // For its checks, whose errors then name the file.
    enabledServers(config, { workspaceFolder });
    return config as McpConfig;
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}`, { cause: error });
  }
}
