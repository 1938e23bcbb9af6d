import { isRecord } from '../internal/json.js';
import type { ToolCallRecord } from './outcome.js';

/** The items that these calls declared with `todowrite` and never completed, a line each. */
export function openTodos(calls: readonly ToolCallRecord[]): string {
  const open = new Map<string, string>();
  for (const { id, text, completed } of calls.flatMap(declaredBy)) {
    if (completed === true) open.delete(String(id));
    else open.set(String(id), String(text));
  }
  return [...open].map(([id, text]) => `- id ${JSON.stringify(id)}: ${text}`).join('\n');
}

function declaredBy({ name, isError, metadata, args }: ToolCallRecord): Record<string, unknown>[] {
  if (name !== 'todowrite' || isError) return [];
  // An afterTool hook may have replaced the result, and its metadata with it.
  const todos = metadata?.todos ?? args?.todos;
  return Array.isArray(todos) ? todos.filter(isRecord) : [];
}
