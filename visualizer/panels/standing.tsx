import type { ReactElement } from 'react';
import { openRequests } from '../../src/guards/approvals.js';
import type { Run, Step } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';
import { textOf } from './format.js';
import { RequestCard } from './requests.js';

/** How the run stands at the cursor: its outcome and `stoppedBy`, or what it is doing or waiting for. */
export function Standing({ run, cursor, send }: { run: Run; cursor: number; send: Workspace['send'] }): ReactElement {
  const { states, context } = run.steps[cursor] as Step;
  const status = run.statusAt(cursor);
  const outcome = run.outcome?.value.status === status ? run.outcome.value : undefined;
  const command = run.takesCommands ? send : undefined;
  const isNow = cursor === run.steps.length - 1;
  // A snapshot's texts are cut short, and whoever approves must see the whole.
  const open = status === 'pending' ? openRequests({ calls: context.calls ?? [] }) : [];
  const requests = open.map((request) => run.requests.get(request.id) ?? request);
  const doings: Record<string, string> = {
    pending: requests.length > 1 ? `Waiting for ${requests.length} answers` : 'Waiting for an answer',
    resumed: 'It paused here, and goes on as a later run in the list',
    unfinished: `Nothing was heard after ${states.at(-1)}`,
  };
  const doing = doings[status] ?? states.at(-1);

  return (
    <section className={`standing ${status}`} aria-label="Outcome">
      <div className="headline">
        <strong>{status}</strong>
        {outcome?.cause && <code>{textOf(outcome.cause)}</code>}
        <p>{textOf(outcome ? (outcome.stoppedBy ?? outcome.text) : doing)}</p>
        {command && run.isLoop && (
          <button type="button" onClick={() => command({ type: 'cancel', sessionId: run.sessionId })}>
            Cancel run
          </button>
        )}
      </div>
      {run.fault && <p role="alert">{run.fault}</p>}
      {requests.map((request) => (
        <RequestCard
          key={request.id}
          request={request}
          answer={
            command && isNow ? (answer) => command({ type: 'answer', sessionId: run.sessionId, answer }) : undefined
          }
        />
      ))}
      {requests.length > 0 && isNow && run.origin && !command && <p className="hint">{whereToAnswer(run)}</p>}
    </section>
  );
}

function whereToAnswer({ origin, parent }: Run): string {
  if (origin === 'elsewhere') return 'This run is in another process, so it cannot be answered here.';
  if (parent?.isLoop) return `A member's requests are answered in the run of its lead, ${parent.name}.`;
  return "This run has returned to its caller. To answer here, give the loop the visualizer's waitFor.";
}
