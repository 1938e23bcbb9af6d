import { getToolName, isToolUIPart } from 'ai';
import type { ChatMessage } from 'loopchart/ai-sdk';
import type { ReactNode } from 'react';
import { useSettled } from '../react/use-settled.js';

type Answer = (answer: { id: string; approved: boolean }) => void;

const PROGRESS: Record<string, string> = {
  'approval-requested': 'needs your approval',
  'output-available': 'has run',
  'output-denied': 'was not allowed',
  'output-error': 'failed',
};

export function Message({ message, answer }: { message: ChatMessage; answer: Answer }): ReactNode {
  const state = message.parts.find((part) => part.type === 'data-state')?.data.state;
  const isSettled = useSettled(message.parts.map((part) => (isToolUIPart(part) ? part.state : part.type)).join());
  return (
    <article className={message.role} data-state={state}>
      {message.parts.map((part, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: A part has no id, and keeps its place.
        <Part key={at} part={part} isSettled={isSettled} answer={answer} />
      ))}
    </article>
  );
}

interface PartProps {
  part: ChatMessage['parts'][number];
  isSettled: boolean;
  answer: Answer;
}

function Part({ part, isSettled, answer }: PartProps): ReactNode {
  if (part.type === 'text') return <p className="text">{part.text}</p>;
  // #region parts
  if (part.type === 'data-verdict' && !part.data.ok) return <p className="rejected">Rejected: {part.data.reason}</p>;
  if (part.type === 'data-outcome') {
    const { status, stoppedBy } = part.data;
    return status === 'done' ? <p className="verified">Verified</p> : <p role="alert">Not finished: {stoppedBy}</p>;
  }
  // #endregion
  if (!isToolUIPart(part)) return null;
  return (
    <section className="call" data-state={part.state}>
      <p>
        <strong>{getToolName(part)}</strong> {PROGRESS[part.state] ?? 'is under way'}
      </p>
      <code>{JSON.stringify(part.input)}</code>
      {part.state === 'approval-requested' && (
        <div className="row">
          <button
            type="button"
            className="primary"
            disabled={!isSettled}
            onClick={() => answer({ id: part.approval.id, approved: true })}
          >
            Approve
          </button>
          <button type="button" disabled={!isSettled} onClick={() => answer({ id: part.approval.id, approved: false })}>
            Refuse
          </button>
        </div>
      )}
    </section>
  );
}
