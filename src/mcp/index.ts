export type { McpConfig, McpEditorConfig, McpHttpServer, McpStdioServer } from './config.js';
export { connectMcp, type McpConnection, type McpOptions } from './connect-mcp.js';
export type { McpCall } from './to-tools.js';
