import { Client, type RequestOptions } from '@modelcontextprotocol/client';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { errorResult, type ToolResult } from '../domain/tool-result.js';
import { abortable } from '../internal/abortable.js';
import { MAX_TIMER_MS } from '../internal/check.js';
import type { Fields } from '../internal/json.js';
import { isStdio, type ServerEntry } from './config.js';
import { explain } from './explain.js';
import { HttpTransport } from './http-transport.js';
import { readResult } from './read-result.js';
import { StdioTransport } from './stdio-transport.js';

/** A server that is connected. */
export interface Server {
  name: string;
  /** Its tools as it listed them, unchecked. */
  listed: unknown[];
  /** It never rejects: a fault is an error result. */
  call(this: void, tool: string, args: Fields, signal: AbortSignal): Promise<ToolResult>;
  close(): Promise<void>;
}

const MAX_PAGES = 1000;

/** The client's own schemas refuse a whole list for one odd tool, and a whole result for one unknown block. */
const asSent: StandardSchemaV1<Fields> = {
  '~standard': { version: 1, vendor: 'loopchart', validate: (value) => ({ value: value as Fields }) },
};

/** Connects and lists the tools. If that fails, nothing is left running. */
export async function openServer(
  name: string,
  entry: ServerEntry,
  startTimeoutMs: number,
  cancel?: AbortSignal,
): Promise<Server> {
  const transport = isStdio(entry) ? new StdioTransport(entry) : new HttpTransport(entry);
  const stdio = transport instanceof StdioTransport ? transport : undefined;
  const client = new Client({ name: 'loopchart', version: '0.1.0' });
  const label = `MCP server ${JSON.stringify(name)}`;
  let isClosed = false;

  async function call(tool: string, args: Fields, signal: AbortSignal): Promise<ToolResult> {
    if (isClosed || stdio?.ending) {
      return errorResult(`The call was not run, since ${label} is gone: ${stdio?.ending ?? 'it was closed'}.`);
    }
    try {
      const request = { method: 'tools/call', params: { name: tool, arguments: args } };
      return readResult(await client.request(request, asSent, until(signal)));
    } catch (error) {
      const why = stdio?.ending ? explain(stdio.ending, entry, stdio.stderrTail) : explain(error, entry);
      return errorResult(`The call may have had part of its effect, but ${label} failed: ${why}`);
    }
  }

  function close(): Promise<void> {
    isClosed = true;
    return transport.close();
  }

  const deadline = AbortSignal.timeout(startTimeoutMs);
  const signal = AbortSignal.any(cancel ? [deadline, cancel] : [deadline]);
  try {
    // The handshake ends with a notification, which takes no signal.
    await abortable(client.connect(transport, until(signal)), signal);
    return { name, listed: await listTools(client, signal), call, close };
  } catch (error) {
    const fault = deadline.aborted ? `it was not ready within ${startTimeoutMs} ms (startTimeoutMs)` : error;
    await close();
    throw new Error(`${label} failed to start: ${explain(stdio?.ending ?? fault, entry, stdio?.stderrTail)}`);
  }
}

/** The signal alone ends the wait. Left to itself, the client would give up after a minute. */
function until(signal: AbortSignal): RequestOptions {
  return { signal, timeout: MAX_TIMER_MS };
}

async function listTools(client: Client, signal: AbortSignal): Promise<unknown[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const pages: unknown[][] = [];
  const followed = new Set<unknown>();
  let cursor: unknown;
  do {
    if (followed.has(cursor)) throw new Error('its list of tools never ends, since it repeats a cursor');
    if (followed.size === MAX_PAGES) throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
    followed.add(cursor);
    const page = await client.request(
      { method: 'tools/list', params: cursor ? { cursor } : {} },
      asSent,
      until(signal),
    );
    if (!Array.isArray(page.tools)) throw new Error('its answer to tools/list has no list of tools');
    pages.push(page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return pages.flat();
}
