import type { RunResult } from '../domain/outcome.js';
import { openTodos } from '../domain/todos.js';
import type { Verdict } from './verifier.js';

/**
 * Passes when no plan was declared with `todowrite`, or when every item ever declared is completed.
 * Dropping an open item from the list does not close it.
 *
 * @example
 * completion: { verify: allTodosDone, maxAttempts: 3 }
 */
export function allTodosDone(result: Pick<RunResult, 'toolCalls'>): Verdict {
  const items = openTodos(result.toolCalls);
  if (items === '') return { ok: true };
  return { ok: false, reason: `These items are still open. Do each, then mark it completed with todowrite:\n${items}` };
}
