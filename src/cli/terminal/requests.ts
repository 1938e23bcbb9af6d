import type { PendingRequest } from '../../domain/pending.js';
import { showArguments } from '../../domain/show-arguments.js';
import { visible } from '../../internal/text.js';
import type { Question } from '../../tools/question.js';

/** The whole of a request, with nothing cut or hidden. The margin tells a model's lines from ours. */
export function showRequest(request: PendingRequest): string {
  const questions = questionsOf(request);
  if (questions) return questions.map(showQuestion).join('\n');
  const { prompt, url, call, agent } = request;
  const fields = showArguments(call.args).map(inMargin);
  const heading = [agent, !prompt.includes(call.name) && call.name, prompt].filter(Boolean).join(': ');
  return [visible(heading).replaceAll('\n', '\n  │ '), ...(url ? [inMargin(url)] : []), ...fields].join('\n');
}

export function showQuestion({ question, options = [] }: Question): string {
  const lines = [question, ...options.map((option, index) => `${index + 1}. ${option}`)];
  return `The model asks:\n${inMargin(lines.join('\n'))}`;
}

/** The questions of the built-in tool, which has validated them. */
export function questionsOf({ kind, call }: PendingRequest): Question[] | undefined {
  return kind === 'question' && call.name === 'question' ? (call.args.questions as Question[] | undefined) : undefined;
}

function inMargin(text: string): string {
  return visible(text).replace(/^/gm, '  │ ');
}
