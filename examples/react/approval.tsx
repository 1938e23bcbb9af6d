import type { Answer, PendingRequest } from 'loopchart';
import type { ReactNode } from 'react';

export function Approval({
  request,
  isSettled,
  answer,
}: {
  request: PendingRequest;
  isSettled: boolean;
  answer: (answer: Answer) => void;
}): ReactNode {
  const { id, prompt, call } = request;
  const give = (ok: boolean) => () => answer({ id, ok });
  return (
    <section className="card" aria-label="Approval" data-request={id}>
      <h2>{prompt}</h2>
      <dl>
        {Object.entries(call.args).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{typeof value === 'string' ? value : JSON.stringify(value)}</dd>
          </div>
        ))}
      </dl>
      <div className="row">
        <button type="button" className="primary" disabled={!isSettled} onClick={give(true)}>
          Approve
        </button>
        <button type="button" disabled={!isSettled} onClick={give(false)}>
          Refuse
        </button>
        <small>Reload the page: this will still be here.</small>
      </div>
    </section>
  );
}
