import type { LoopMachine } from 'loopchart';
import { useLoop } from 'loopchart/react';
import { type ReactNode, type SyntheticEvent, useEffect, useState } from 'react';
import { Approval } from './approval.js';
import { loadRun, saveRun } from './saved-run.js';
import { Transcript } from './transcript.js';
import { useSettled } from './use-settled.js';

export function App({ machine, modelLabel }: { machine: LoopMachine; modelLabel?: string }): ReactNode {
  // #region hook
  const [saved] = useState(loadRun);
  const loop = useLoop(machine, { checkpoint: saved });
  useEffect(() => saveRun(loop.checkpoint), [loop.checkpoint]);
  // #endregion

  const { state, messages, text, requests, outcome } = loop;
  const [prompt, setPrompt] = useState(saved ? '' : 'My teapot arrived broken. Please refund order 1042.');
  const ending = outcome?.status === 'pending' ? undefined : outcome;
  const isBusy = state !== 'idle' && !ending;
  const isSettled = useSettled([messages.length, ...requests.map(({ id }) => id)].join());
  const canSend = !isBusy && prompt.trim() !== '';

  function send(event: SyntheticEvent): void {
    event.preventDefault();
    if (!canSend) return;
    loop.run(prompt, { history: messages });
    setPrompt('');
  }

  return (
    <main data-state={state}>
      <header className="row">
        <h1>Refund desk</h1>
        <small>{modelLabel}</small>
        <code className="state">{state}</code>
      </header>
      <div className="scroller">
        <div>
          {state === 'idle' && <p className="empty">The agent runs in this page. A refund waits for your approval.</p>}
          <Transcript messages={messages} draft={state === 'running.callingModel' ? text : ''} />
          {requests.map((request) => (
            <Approval key={request.id} request={request} isSettled={isSettled} answer={loop.answer} />
          ))}
          <output>{ending && (ending.stoppedBy ?? 'Done.')}</output>
        </div>
      </div>
      <form className="row" onSubmit={send}>
        <input
          aria-label="Message"
          placeholder="Write a message"
          value={prompt}
          onChange={({ target }) => setPrompt(target.value)}
        />
        <button type="submit" className="primary" disabled={!canSend}>
          Send
        </button>
        <button type="button" disabled={!isBusy} onClick={loop.cancel}>
          Cancel
        </button>
      </form>
    </main>
  );
}
