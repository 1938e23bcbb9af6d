import { messageOf, toFault } from '../internal/fault.js';
import { enabledServers, type McpConfig } from '../mcp/config.js';
import type { McpConnection } from '../mcp/index.js';
import type { Io } from './command.js';
import { UsageError } from './exit.js';
import { readConfig } from './files/config.js';
import type { Settings } from './settings.js';

const CLIENT = '@modelcontextprotocol/client';

/** The servers in the run's `--mcp` file. Only they load the client, which is an optional peer. */
export async function connectServers({ mcpFile, yes }: Settings, { screen, signal }: Io): Promise<McpConnection> {
  if (mcpFile === undefined) return { tools: [], close: async () => {} };
  const config = readMcpFile(mcpFile);
  const { connectMcp } = await import('../mcp/index.js').catch((error: unknown) => {
    const { code, message } = toFault(error);
    if (code !== 'ERR_MODULE_NOT_FOUND' || !message.includes(CLIENT)) throw error;
    throw new Error(`--mcp needs the MCP client; install it beside loopchart: npm install ${CLIENT}`, { cause: error });
  });
  screen.say('Connecting to MCP servers…', 'dim');
  return connectMcp(config, {
    signal,
    // Like `bash`, a server's tool is not confined to the folder.
    needsApproval: !yes,
    onWarning: (message) => screen.say(`! ${message}`, 'yellow'),
  });
}

function readMcpFile(path: string): McpConfig {
  const config = readConfig(path);
  try {
    // For its checks, whose errors then name the file.
    enabledServers(config);
    return config as McpConfig;
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}`, { cause: error });
  }
}
