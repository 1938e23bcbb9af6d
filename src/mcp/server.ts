import { errorResult, type ToolResult } from '../domain/tool-result.js';
import { abortable } from '../internal/abortable.js';
import { messageOf } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { ToolContext } from '../tools/define-tool.js';
import type { ServerConfig } from './config.js';
import { readResult } from './read-result.js';
import { Session } from './session.js';

/** A server that is connected. */
export interface Server {
  name: string;
  /** Its tools as it listed them, unchecked. */
  listed: unknown[];
  /** It never rejects: a fault is an error result. */
  call(this: void, tool: string, args: Fields, context: ToolContext): Promise<ToolResult>;
  close(): Promise<void>;
}

const MAX_PAGES = 1000;

/** Connects and lists the tools. If that fails, nothing is left running. */
export async function openServer(config: ServerConfig, startTimeoutMs: number, cancel?: AbortSignal): Promise<Server> {
  const label = `MCP server ${JSON.stringify(config.name)}`;
  /** The current session, one that is starting, and expired ones whose calls may yet be answered. */
  const sessions = new Set<Session>();
  let current: Session;
  let renewal: Promise<void> | undefined;
  let isClosed = false;

  async function end(session: Session): Promise<void> {
    await session.close();
    sessions.delete(session);
  }

  /** Starts a session, which becomes the current one if `first` succeeds on it. */
  async function start<T>(
    first: (session: Session, signal: AbortSignal) => T,
    stop?: AbortSignal,
  ): Promise<Awaited<T>> {
    const session = new Session(config);
    sessions.add(session);
    const deadline = AbortSignal.timeout(startTimeoutMs);
    const signal = AbortSignal.any(stop ? [deadline, stop] : [deadline]);
    try {
      await session.open(signal);
      const result = await first(session, signal);
      current = session;
      return result;
    } catch (error) {
      const fault = deadline.aborted ? `it was not ready within ${startTimeoutMs} ms (startTimeoutMs)` : error;
      await end(session);
      throw new Error(session.explain(fault, { isStarting: true }));
    }
  }

  /** Calls that come meanwhile share one new session. If it fails to start, the next call tries again. */
  function renew(): Promise<void> {
    renewal ??= start(() => {}).finally(() => {
      renewal = undefined;
    });
    return renewal;
  }

  async function call(tool: string, args: Fields, { signal, secrets }: ToolContext): Promise<ToolResult> {
    try {
      if (current.hasExpired && !isClosed) await abortable(renew(), signal);
    } catch (error) {
      return errorResult(`The call was not run, since ${label} failed to start a new session: ${messageOf(error)}`);
    }
    const session = current;
    if (isClosed || session.ending) {
      return errorResult(`The call was not run, since ${label} is gone: ${session.ending ?? 'it was closed'}.`);
    }
    try {
      return readResult(await session.request('tools/call', { name: tool, arguments: args }, signal));
    } catch (error) {
      const why = session.explain(error, { secrets });
      if (!session.isExpiry(error))
        return errorResult(`The call may have had part of its effect, but ${label} failed: ${why}`);
      // It is not sent again: the session may have ended while the call ran, and the call may count on its state.
      return errorResult(
        `The call probably did not run, since the session with ${label} has expired: ${why} The next call starts a new session, without the state of the old one. Call again if it is safe to repeat.`,
      );
    } finally {
      if (session.hasExpired && session.isIdle) void end(session);
    }
  }

  async function close(): Promise<void> {
    isClosed = true;
    await Promise.all([...sessions].map(end));
  }

  const listed = await start(listTools, cancel).catch((error: unknown) => {
    throw new Error(`${label} failed to start: ${messageOf(error)}`);
  });
  return { name: config.name, listed, call, close };
}

async function listTools(session: Session, signal: AbortSignal): Promise<unknown[]> {
  if (!session.hasTools) return [];
  const pages: unknown[][] = [];
  const followed = new Set<unknown>();
  let cursor: unknown;
  do {
    if (followed.has(cursor)) throw new Error('its list of tools never ends, since it repeats a cursor');
    if (followed.size === MAX_PAGES) throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
    followed.add(cursor);
    const page = await session.request('tools/list', cursor ? { cursor } : {}, signal);
    if (!Array.isArray(page.tools)) throw new Error('its answer to tools/list has no list of tools');
    pages.push(page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return pages.flat();
}
