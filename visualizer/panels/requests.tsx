import { type ReactElement, useMemo, useRef } from 'react';
import { flushSync } from 'react-dom';
import type { Answer } from '../../src/domain/pending.js';
import type { ShownRequest } from '../../src/inspect/requests.js';
import { isSameJson, tryParse } from '../../src/internal/json.js';
import type { Denial } from '../model/request-log.js';
import { detailsOf, shown } from './call-details.js';
import type { Draft } from './drafts.js';
import { readEdit, toEditable } from './edited-arguments.js';
import { textOf } from './format.js';
import { NO_REPLY, QuestionField, questionsOf, wordsOf } from './questions.js';

interface Props {
  request: ShownRequest;
  agent?: string;
  draft: Draft;
  change: (fields: Draft) => void;
  /** Absent if the request cannot be answered from here. */
  answer?: (answer: Answer) => void;
}

export function RequestCard({ request, agent, draft, change, answer }: Props): ReactElement {
  const { kind, prompt, url, expiresAt, problem } = request;
  const questions = questionsOf(request);
  const details = useMemo(() => detailsOf(request), [request]);
  const facts = [agent && `Asked by ${shown(agent)}`, expiresAt !== undefined && expiryText(expiresAt)].filter(Boolean);

  return (
    <div className="request" role="group" aria-label={`Request: ${textOf(kind)}`} tabIndex={-1}>
      {facts.length > 0 && <small>{facts.join(' · ')}</small>}
      {questions?.map((question, index) => (
        <QuestionField
          key={index}
          question={question}
          reply={draft.replies?.[index] ?? NO_REPLY}
          change={answer && ((reply) => change({ replies: { ...draft.replies, [index]: reply } }))}
        />
      ))}
      {!questions && <b>{shown(prompt)}</b>}
      {!questions && <pre>{details}</pre>}
      {url &&
        (/^https?:\/\//.test(url) ? (
          <a href={url} target="_blank" rel="noreferrer">
            {shown(url)}
          </a>
        ) : (
          <p>{shown(url)}</p>
        ))}
      {problem && <p role="alert">The edited arguments were not taken. {shown(problem)}</p>}
      {answer && <AnswerForm request={request} draft={draft} change={change} answer={answer} />}
    </div>
  );
}

function expiryText(expiresAt: number | string): string {
  const date = new Date(expiresAt);
  // `redact` may have changed an ISO date.
  return `Expires ${Number.isNaN(date.getTime()) ? shown(expiresAt) : date.toLocaleString()}`;
}

function AnswerForm({ request, draft, change, answer }: Required<Omit<Props, 'agent'>>): ReactElement {
  const { id, kind, call, isWhole, isRedacted } = request;
  const { text = '' } = draft;
  const editor = useRef<HTMLTextAreaElement>(null);
  const isQuestion = kind === 'question';
  const replies = questionsOf(request)?.map((_, index) => wordsOf(draft.replies?.[index]));
  const lacksReply = isQuestion && (replies ?? [text.trim()]).includes('');
  // A sign-off stands for no call, and has no arguments to change.
  const hasArguments = isWhole && !isQuestion && call.id !== id;
  const edit = draft.args === undefined || !hasArguments || isRedacted ? undefined : readEdit(draft.args);
  const args = edit?.args && !isSameJson(edit.args, call.args) ? edit.args : undefined;

  const agree = (): void => {
    change({ sentFor: args && request });
    answer({ id, ok: true, data: replies ?? dataIn(text), args });
  };
  const toggleEditor = (): void => {
    flushSync(() => change({ args: edit ? undefined : toEditable(call.args) }));
    editor.current?.focus();
  };
  const refuse = (): void => {
    change({ sentFor: undefined });
    answer({ id, ok: false, reason: text || undefined });
  };

  return (
    <>
      {edit && (
        <textarea
          ref={editor}
          className="arguments"
          aria-label="Arguments as JSON"
          aria-invalid={edit.problem !== undefined}
          spellCheck={false}
          value={draft.args}
          onChange={({ target }) => change({ args: target.value })}
        />
      )}
      {edit?.problem && <p role="alert">{edit.problem}</p>}
      {!isWhole && <p className="hint">This request is too large to be shown whole, so it cannot be approved here.</p>}
      {hasArguments && isRedacted && (
        <p className="hint">Some of these arguments are redacted, so they cannot be edited. The real ones would run.</p>
      )}
      <div className="actions">
        <input
          aria-label="Data or reason"
          placeholder={replies ? 'Reason, if you refuse' : 'Data, or a reason to refuse'}
          value={text}
          onChange={({ target }) => change({ text: target.value })}
        />
        <button
          type="button"
          className="primary"
          data-commits
          title={lacksReply ? 'Reply to every question first' : undefined}
          disabled={!isWhole || lacksReply || edit?.problem !== undefined}
          onClick={agree}
        >
          {isQuestion ? 'Answer' : edit ? 'Approve edit' : 'Approve'}
        </button>
        <button type="button" data-commits onClick={refuse}>
          Refuse
        </button>
        {hasArguments && !isRedacted && (
          <button type="button" data-commits onClick={toggleEditor}>
            {edit ? 'Discard edit' : 'Edit'}
          </button>
        )}
      </div>
    </>
  );
}

function dataIn(text: string): unknown {
  return text === '' ? undefined : (tryParse(text) ?? text);
}

/** A guardrail or a rule ends a call whose edit it denies, so the call's card is gone by the time that it is known. */
export function DeniedEdit(props: { denial: Denial; args?: string; dismiss: () => void }): ReactElement {
  const { name, guardrail, reason } = props.denial;
  return (
    <div className="denied-edit">
      <p role="alert">
        Your edit of {shown(name)} was denied by {shown(guardrail)}, so the call did not run: {shown(reason)}
      </p>
      <pre>{props.args}</pre>
      <button type="button" onClick={props.dismiss}>
        Dismiss
      </button>
    </div>
  );
}
