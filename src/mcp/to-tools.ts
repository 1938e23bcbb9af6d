import { messageOf } from '../internal/fault.js';
import { defined, type Fields, fieldsOf, isRecord } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { defineTool, type Tool, type ToolContext } from '../tools/define-tool.js';
import { nameTools, type Origin } from './names.js';
import type { Server } from './server.js';

/** A call that `needsApproval` is asked about. */
export interface McpCall {
  /** The name that the model and the guardrails see. */
  name: string;
  /** The server's name in the config. */
  server: string;
  /** The server's own name for the tool. */
  tool: string;
  args: Fields;
}

interface Settings {
  needsApproval?: boolean | ((call: McpCall) => boolean | Promise<boolean>);
  timeoutMs?: number;
  warn: (message: string) => void;
}

interface Offer extends Origin {
  listed: Fields;
  call: Server['call'];
}

/** Every server's tools. One that cannot be used is left out with a warning, and the others stay. */
export function toTools(servers: Server[], settings: Settings): Tool[] {
  const offers = servers.flatMap((server) => offersOf(server, settings.warn));
  return nameTools(offers).flatMap((offer) => {
    if (offer.hasClashed)
      settings.warn(`${labelOf(offer)} is called ${offer.name}, since its name clashes with another's.`);
    try {
      return toTool(offer, settings);
    } catch (error) {
      settings.warn(`${labelOf(offer)} is left out. ${messageOf(error)}`);
      return [];
    }
  });
}

function offersOf({ name: server, listed: all, call }: Server, warn: Settings['warn']): Offer[] {
  const offers = new Map<string, Offer>();
  for (const listed of all) {
    if (!isRecord(listed) || typeof listed.name !== 'string') {
      warn(`A tool of MCP server ${describe(server)} is left out. It has no name.`);
      continue;
    }
    const offer = { server, tool: listed.name, listed, call };
    if (offers.has(offer.tool)) warn(`${labelOf(offer)} is listed twice, and the first is used.`);
    else offers.set(offer.tool, offer);
  }
  if (all.length === 0) warn(`MCP server ${describe(server)} offers no tools.`);
  return [...offers.values()];
}

// Annotations are the server's word about itself, so neither `needsApproval` nor `idempotent` is taken from them.
function toTool({ name, server, tool, listed, call }: Offer & { name: string }, settings: Settings): Tool {
  const { needsApproval, timeoutMs } = settings;
  if (fieldsOf(listed.execution).taskSupport === 'required') {
    throw new Error('It runs only as an MCP task, which is not supported.');
  }
  return defineTool(
    defined({
      name,
      description: [listed.description, listed.title].find((text) => typeof text === 'string') ?? tool,
      inputSchema: (listed.inputSchema ?? undefined) as Fields | undefined,
      timeoutMs,
      needsApproval:
        typeof needsApproval === 'function'
          ? (args: Fields) => needsApproval({ name, server, tool, args })
          : needsApproval,
      run: (args: Fields, context: ToolContext) => call(tool, args, context),
    }),
  );
}

function labelOf({ server, tool }: Origin): string {
  return `The tool ${describe(tool)} of MCP server ${describe(server)}`;
}
