import { pending } from '../domain/pending.js';
import { defineTool, type Tool } from './define-tool.js';

export interface Question {
  question: string;
  header?: string;
  options?: string[];
  multiple?: boolean;
}

/** The built-in tool with which a model asks a person. It suspends the run; the answer's `data` is its result. */
export const question: Tool = defineTool<{ questions: Question[] }>({
  name: 'question',
  description: 'Ask the user, and wait for the reply. Use it only when you cannot go on without one.',
  inputSchema: {
    type: 'object',
    properties: {
      questions: {
        type: 'array',
        minItems: 1,
        items: {
          type: 'object',
          properties: {
            question: { type: 'string' },
            header: { type: 'string', description: 'A label of a few words.' },
            options: { type: 'array', items: { type: 'string' }, description: 'Replies to choose from.' },
            multiple: { type: 'boolean', description: 'Whether several options may be chosen.' },
          },
          required: ['question'],
        },
      },
    },
    required: ['questions'],
  },
  idempotent: true,
  run({ questions }, { request, answer }) {
    // An answer may also be to an approval that a hook asked for.
    if (answer && request?.kind === 'question') {
      return { output: answer.data ?? answer.reason ?? 'The user agreed, and said no more.', isError: false };
    }
    const prompt = questions.map((each) => each.question).join('\n');
    return pending({ kind: 'question', prompt, data: { questions } });
  },
});
