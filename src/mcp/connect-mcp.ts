import { aDuration, aFunction, aSignal, expecting, shape } from '../internal/check.js';
import { messageOf } from '../internal/fault.js';
import { isRecord } from '../internal/json.js';
import { aPath, discreetly } from '../node/checks.js';
import type { Tool } from '../tools/define-tool.js';
import { enabledServers, type McpConfig, type McpEditorConfig, type McpScope } from './config.js';
import { printable } from './explain.js';
import { openServer } from './server.js';
import { type McpCall, toTools } from './to-tools.js';

/** What `connectMcp` takes beside the config. */
export interface McpOptions extends McpScope {
  /** Suspends the run for an approval before a tool runs: always, or for some calls. Off by default. */
  needsApproval?: boolean | ((call: McpCall) => boolean | Promise<boolean>);
  /** A call that takes longer is cancelled, and gets an error result. It wins over the loop's `toolTimeoutMs`. */
  timeoutMs?: number;
  /** How long a server may take to start and list its tools. A minute by default, since `npx` may have to download it. */
  startTimeoutMs?: number;
  /** Cancels connecting. It has no effect once `connectMcp` has resolved. */
  signal?: AbortSignal;
  /** Hears of each tool that is left out or renamed, and each unset variable. By default these are process warnings, which go to stderr. */
  onWarning?: (message: string) => void;
}

/** The tools of every server, and the way to let the servers go. */
export interface McpConnection {
  /** For `createToolkit({ extraTools })`. */
  tools: Tool[];
  /** Ends each session, and stops each stdio server with all that it started. It may be called again. */
  close(this: void): Promise<void>;
}

const someOptions = shape({
  needsApproval: expecting('a boolean or a function', (value) => ['boolean', 'function'].includes(typeof value)),
  timeoutMs: aDuration,
  startTimeoutMs: aDuration,
  signal: aSignal,
  onWarning: aFunction,
  variables: discreetly('an object of names and values, or false', (value) => value === false || isRecord(value)),
  workspaceFolder: aPath,
});

/**
 * Connects to MCP servers, and gives their tools under the names `SERVER_TOOL`. If any server fails to start, it
 * rejects and leaves none running.
 *
 * @example
 * const mcp = await connectMcp({ mcpServers: { files: { command: 'mcp-server-filesystem', args: ['.'] } } });
 * const toolkit = await createToolkit({ extraTools: mcp.tools });
 * // ...
 * await mcp.close();
 */
export async function connectMcp(
  config: McpConfig | McpEditorConfig,
  options: McpOptions = {},
): Promise<McpConnection> {
  someOptions(options, 'connectMcp: options');
  const configs = enabledServers(config, options);
  const { needsApproval, timeoutMs, startTimeoutMs = 60_000, signal, onWarning = warnProcess } = options;
  signal?.throwIfAborted();
  const warn = (message: string): void => onWarning(printable(message));
  // Before starting, since an unset variable is often why a server fails to.
  for (const warning of configs.flatMap(({ warnings }) => warnings)) warn(warning);

  const starts = await Promise.allSettled(configs.map((each) => openServer(each, Math.ceil(startTimeoutMs), signal)));
  const servers = starts.flatMap((start) => (start.status === 'fulfilled' ? [start.value] : []));
  const faults = starts.flatMap((start) => (start.status === 'rejected' ? [messageOf(start.reason)] : []));
  const close = async (): Promise<void> => {
    await Promise.all(servers.map((server) => server.close()));
  };
  try {
    signal?.throwIfAborted();
    if (faults.length > 0) throw new Error(faults.join('\n'));
    return { tools: toTools(servers, { needsApproval, timeoutMs, warn }), close };
  } catch (error) {
    await close();
    throw error;
  }
}

function warnProcess(message: string): void {
  process.emitWarning(message, 'McpWarning');
}
