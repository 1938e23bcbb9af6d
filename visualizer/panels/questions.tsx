import type { ReactElement } from 'react';
import type { PendingRequest } from '../../src/domain/pending.js';
import { isRecord } from '../../src/internal/json.js';
import type { Question } from '../../src/tools/question.js';
import { shown } from './call-details.js';
import type { Reply } from './drafts.js';

export const NO_REPLY: Reply = { chosen: [], text: '' };

/** The questions of the `question` tool. Any tool may ask with that kind, and with other data. */
export function questionsOf({ kind, data }: PendingRequest): Question[] | undefined {
  const questions = kind === 'question' && isRecord(data) ? data.questions : undefined;
  return Array.isArray(questions) && questions.length > 0 && questions.every(isQuestion) ? questions : undefined;
}

function isQuestion(value: unknown): value is Question {
  return isRecord(value) && typeof value.question === 'string' && Array.isArray(value.options ?? []);
}

/** A reply as the model reads it. It is empty if nothing was chosen or written. */
export function wordsOf({ chosen, text }: Reply = NO_REPLY): string {
  return [...new Set([...chosen, text.trim()])].filter((each) => each !== '').join(', ');
}

interface Props {
  question: Question;
  reply: Reply;
  /** Absent if the question cannot be answered from here. */
  change?: (reply: Reply) => void;
}

export function QuestionField({ question, reply, change }: Props): ReactElement {
  const { header, multiple } = question;
  const options = [...new Set(question.options)];
  const toggle = (option: string): void => {
    const isChosen = (each: string): boolean =>
      each === option ? !reply.chosen.includes(each) : multiple === true && reply.chosen.includes(each);
    change?.({ ...reply, chosen: options.filter(isChosen) });
  };

  return (
    <div className="question">
      {header && <small>{shown(header)}</small>}
      <b>{shown(question.question)}</b>
      {options.length > 0 && (
        <div className="options">
          {options.map((option) => (
            <button
              type="button"
              key={option}
              aria-pressed={reply.chosen.includes(option)}
              disabled={!change}
              onClick={() => toggle(option)}
            >
              {shown(option)}
            </button>
          ))}
          {multiple && <small>Choose one or more</small>}
        </div>
      )}
      {change && (
        <input
          aria-label={question.question}
          placeholder={options.length > 0 ? 'Your own words, if you like' : 'Your reply'}
          value={reply.text}
          onChange={({ target }) => change({ ...reply, text: target.value })}
        />
      )}
    </div>
  );
}
