import { errorResult, type ToolResult } from '../domain/tool-result.js';
import { defineTool, type Tool } from './define-tool.js';

interface Todo {
  id: string;
  text: string;
  completed: boolean;
}

/** The built-in tool with which a model declares its plan. `allTodosDone` holds it to that plan. */
export const todowrite: Tool = defineTool<{ todos: Todo[] }>({
  name: 'todowrite',
  description:
    'Record your plan, and update it as you work. Send the whole list each time, and keep each id. ' +
    'An item is closed only by sending it with completed: true.',
  inputSchema: {
    type: 'object',
    properties: {
      todos: {
        type: 'array',
        items: {
          type: 'object',
          properties: { id: { type: 'string' }, text: { type: 'string' }, completed: { type: 'boolean' } },
          required: ['id', 'text', 'completed'],
        },
      },
    },
    required: ['todos'],
  },
  idempotent: true,
  run({ todos }): ToolResult {
    const ids = new Set<string>();
    for (const { id } of todos) {
      if (ids.has(id)) return errorResult(`Two items have the id ${JSON.stringify(id)}; give each its own.`);
      ids.add(id);
    }
    const lines = todos.map(({ id, text, completed }) => `[${completed ? 'x' : ' '}] ${id}: ${text}`);
    return { output: lines.join('\n') || 'The list is empty.', isError: false, metadata: { todos } };
  },
});
