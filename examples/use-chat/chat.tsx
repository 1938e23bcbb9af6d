import { useChat } from '@ai-sdk/react';
import { lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import type { ChatMessage } from 'loopchart/ai-sdk';
import type { ReactNode } from 'react';
import { Message } from './message.js';

const SUGGESTIONS = ['Refund my teapot', 'Tell me its story', 'Give me a discount'];

export function Chat({ id, stored }: { id: string; stored: ChatMessage[] }): ReactNode {
  // #region page
  const { messages, status, error, sendMessage, addToolApprovalResponse } = useChat<ChatMessage>({
    id,
    messages: stored, // From GET /api/chat/ID/messages
    resume: true,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const stop = () => fetch(`/api/chat/${encodeURIComponent(id)}/stream`, { method: 'DELETE' });
  // #endregion
  const isBusy = status === 'submitted' || status === 'streaming';
  const isExplained = messages.at(-1)?.parts.some(({ type }) => type === 'data-outcome');

  return (
    <main data-status={status}>
      <header>
        <h1>Pottery support</h1>
        <small>Scripted model</small>
      </header>
      <div className="messages" role="log">
        <div>
          {messages.map((message) => (
            <Message key={message.id} message={message} answer={(given) => void addToolApprovalResponse(given)} />
          ))}
          {error && !isExplained && <p role="alert">{error.message}</p>}
        </div>
      </div>
      <div className="row">
        {SUGGESTIONS.map((text) => (
          <button key={text} type="button" disabled={isBusy} onClick={() => void sendMessage({ text })}>
            {text}
          </button>
        ))}
      </div>
      <form className="row" action={(form) => void sendMessage({ text: form.get('text') as string })}>
        <input name="text" aria-label="Message" placeholder="Write a message" autoComplete="off" required />
        {isBusy && (
          <button type="button" onClick={() => void stop()}>
            Stop
          </button>
        )}
        <button type="submit" className="primary" disabled={isBusy}>
          Send
        </button>
      </form>
    </main>
  );
}
