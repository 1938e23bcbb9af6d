import type { ReadStream } from 'node:tty';
import type { WaitFor } from '../../actors/services.js';
import type { Answer, PendingRequest } from '../../domain/pending.js';
import type { Question } from '../../tools/question.js';
import { dropTypeAhead, readLine } from './keyboard.js';
import { questionsOf, showQuestion, showRequest } from './requests.js';
import type { Screen } from './screen.js';
import type { Steering } from './steering.js';

type Reply = Omit<Answer, 'id'>;
type Ask = (shown: string, prompt: string) => Promise<string>;

/** Puts requests to a person, one at a time. One that is answered elsewhere, as in the visualizer, is taken back. */
export function askAt(keyboard: ReadStream, steering: Steering, screen: Screen): WaitFor {
  let queue: Promise<unknown> = Promise.resolve();
  return (request, { signal }) => {
    const ask: Ask = async (shown, prompt) => {
      signal.throwIfAborted();
      await dropTypeAhead(keyboard);
      signal.throwIfAborted();
      screen.say('');
      const release = screen.hold();
      return readLine(keyboard, { preamble: `${shown}\n`, prompt }, signal).finally(release);
    };
    const questions = questionsOf(request);
    const reply = queue.then(() => steering.around(() => (questions ? answer(questions, ask) : approve(request, ask))));
    queue = reply.catch(() => {});
    return reply;
  };
}

async function approve(request: PendingRequest, ask: Ask): Promise<Reply> {
  let shown = showRequest(request);
  for (;;) {
    const line = await ask(shown, 'Allow? [y/N] ');
    if (/^y(es)?$/i.test(line)) return { ok: true };
    const refusal = /^(?:no?(?:[\s,:]+(.*))?)?$/i.exec(line);
    if (refusal) return { ok: false, reason: refusal[1] };
    shown = 'Type y to allow it, or n to refuse. A reason for the model may follow the n.';
  }
}

async function answer(questions: Question[], ask: Ask): Promise<Reply> {
  const answers: { question: string; answer: string }[] = [];
  for (const each of questions) {
    const line = await ask(showQuestion(each), 'Answer: ');
    answers.push({ question: each.question, answer: chosen(line, each) });
  }
  return answers.some((each) => each.answer)
    ? { ok: true, data: answers }
    : { ok: false, reason: 'no answer was given' };
}

/** Numbers stand for the options that they were shown with. */
function chosen(line: string, { options = [], multiple }: Question): string {
  if (options.includes(line)) return line;
  const picks = (multiple ? line.split(/[\s,]+/) : [line]).map((word) => options[Number(word) - 1]);
  return picks.every((pick) => pick !== undefined) ? picks.join(', ') : line;
}
