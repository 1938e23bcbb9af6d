import type { RunResult, ToolCallRecord } from '../domain/outcome.js';
import { isRecord } from '../internal/json.js';
import type { Verdict } from './verifier.js';

/**
 * Passes when no plan was declared with `todowrite`, or when every item ever declared is completed.
 * Dropping an open item from the list does not close it.
 *
 * @example
 * completion: { verify: allTodosDone, maxAttempts: 3 }
 */
export function allTodosDone(result: Pick<RunResult, 'toolCalls'>): Verdict {
  const open = new Map<string, string>();
  for (const { id, text, completed } of result.toolCalls.flatMap(declaredBy)) {
    if (completed === true) open.delete(String(id));
    else open.set(String(id), String(text));
  }
  if (open.size === 0) return { ok: true };
  const items = [...open].map(([id, text]) => `\n- id ${JSON.stringify(id)}: ${text}`).join('');
  return { ok: false, reason: `These items are still open. Do each, then mark it completed with todowrite:${items}` };
}

function declaredBy({ name, isError, metadata, args }: ToolCallRecord): Record<string, unknown>[] {
  if (name !== 'todowrite' || isError) return [];
  // An afterTool hook may have replaced the result, and its metadata with it.
  const todos = metadata?.todos ?? args?.todos;
  return Array.isArray(todos) ? todos.filter(isRecord) : [];
}
