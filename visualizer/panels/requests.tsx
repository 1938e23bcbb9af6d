import { type MouseEvent, type ReactElement, useState } from 'react';
import type { Answer, PendingRequest } from '../../src/domain/pending.js';
import { tryParse } from '../../src/internal/json.js';
import { visible } from '../../src/internal/text.js';
import type { Question } from '../../src/tools/question.js';
import { detailsOf } from './call-details.js';
import { textOf } from './format.js';

interface Props {
  request: PendingRequest & { isWhole?: boolean };
  /** Absent if the run cannot be answered from here. */
  answer?: (answer: Answer) => void;
}

export function RequestCard({ request, answer }: Props): ReactElement {
  const { id, kind, prompt, url, data, agent, isWhole } = request;
  const questions = kind === 'question' ? (data as { questions?: Question[] } | undefined)?.questions : undefined;
  const [replies, setReplies] = useState<Record<number, string>>({});
  const [note, setNote] = useState('');
  const noteAsData = note === '' ? undefined : (tryParse(note) ?? note);
  const given = questions ? questions.map((_, index) => replies[index] ?? '') : noteAsData;
  const give = (reply: Omit<Answer, 'id'>) => (click: MouseEvent) => {
    // The second half of a double click lands on the request that has taken this one's place.
    if (click.detail <= 1) answer?.({ id, ...reply });
  };

  return (
    <div className="request" role="group" aria-label={`Request: ${textOf(kind)}`}>
      {agent && <small>Asked by {textOf(agent)}</small>}
      {!questions && <b>{visible(textOf(prompt))}</b>}
      {!questions && <pre>{detailsOf(request)}</pre>}
      {url &&
        (/^https?:\/\//.test(url) ? (
          <a href={url} target="_blank" rel="noreferrer">
            {url}
          </a>
        ) : (
          <p>{textOf(url)}</p>
        ))}
      {questions?.map((question, index) => (
        <QuestionField
          key={index}
          question={question}
          value={replies[index] ?? ''}
          onChange={(value) => setReplies({ ...replies, [index]: value })}
        />
      ))}
      {answer && !isWhole && (
        <p className="hint">This request is too large to be shown whole, so it cannot be approved here.</p>
      )}
      {answer && (
        <div className="actions">
          <input
            aria-label="Data or reason"
            placeholder={questions ? 'Reason, if you refuse' : 'Data, or a reason to refuse'}
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          <button type="button" className="primary" disabled={!isWhole} onClick={give({ ok: true, data: given })}>
            {questions ? 'Answer' : 'Approve'}
          </button>
          <button type="button" onClick={give({ ok: false, reason: note || undefined })}>
            Refuse
          </button>
        </div>
      )}
    </div>
  );
}

function QuestionField({
  question,
  value,
  onChange,
}: {
  question: Question;
  value: string;
  onChange: (value: string) => void;
}): ReactElement {
  const choose = (option: string): void => onChange(question.multiple && value !== '' ? `${value}, ${option}` : option);
  return (
    <div>
      <b>{textOf(question.question)}</b>
      <div className="actions">
        {question.options?.map((option) => (
          <button type="button" key={option} onClick={() => choose(option)}>
            {textOf(option)}
          </button>
        ))}
        <input
          aria-label={question.question}
          placeholder="Your reply"
          value={value}
          onChange={({ target }) => onChange(target.value)}
        />
      </div>
    </div>
  );
}
