import type { ReactElement } from 'react';
import { passOf } from '../model/look.js';
import { denialAfter, type Waiting, waitingAt } from '../model/requests.js';
import type { Run, Step } from '../model/run.js';
import type { Workspace } from '../model/workspace.js';
import { useDrafts } from './drafts.js';
import { textOf } from './format.js';
import { RequestList } from './request-list.js';
import { DeniedEdit, RequestCard } from './requests.js';
import { Steady } from './steady.js';
import { Steering } from './steering.js';

/** How the run stands at the cursor, and all that a person can do to it: answer, steer and cancel. */
export function Standing({ run, cursor, send }: { run: Run; cursor: number; send: Workspace['send'] }): ReactElement {
  const drafts = useDrafts(run);
  const last = run.steps.length - 1;
  const { states } = run.steps[cursor] as Step;
  const status = run.statusAt(cursor);
  const outcome = status === 'pending' || status === 'stopped' ? undefined : run.outcomeAt(cursor)?.value;
  const isUnchecked = outcome?.status === 'done' && passOf(run).tone === 'unchecked';
  const command = run.takesCommands && run.isLoop ? send : undefined;
  const { sessionId } = run;
  const waiting = waitingAt(run, cursor);
  const waitingNow = cursor === last ? waiting : waitingAt(run, last);
  const isUnseen = ({ request, holder }: Waiting): boolean =>
    holder?.takesCommands === true && !waiting.some((each) => each.request === request);
  const holder = waiting.find((each) => each.holder)?.holder;
  const canAnswer = send !== undefined && waiting.some((each) => each.holder?.takesCommands);
  const doing = status === 'unfinished' ? `Nothing was heard after ${states.at(-1)}` : doingText(waiting, states);

  return (
    <Steady key={run.id}>
      <section className={`standing ${isUnchecked ? 'unchecked' : status}`} aria-label="Outcome">
        <div className="headline">
          <strong>{status}</strong>
          {outcome?.cause && <code>{textOf(outcome.cause)}</code>}
          {isUnchecked && (
            <span
              className="check"
              title="With no verifier, output schema or rule to meet, any final reply ends the run."
            >
              {run.isChecked === false ? 'Not checked' : 'Perhaps not checked'}
            </span>
          )}
          <p>
            {textOf(outcome ? (outcome.stoppedBy ?? outcome.text) : doing)}
            {canAnswer && <kbd title="Press A to go to the first request, then Tab to its buttons">A</kbd>}
          </p>
          {command && (
            <button type="button" data-commits onClick={() => command({ type: 'cancel', sessionId })}>
              Cancel run
            </button>
          )}
        </div>
        {run.fault && <p role="alert">{run.fault}</p>}
        <RequestList>
          {waiting.map(({ request, agent, holder }) => (
            <RequestCard
              key={`${sessionId} ${request.id}`}
              request={request}
              agent={agent}
              draft={drafts.byId.get(request.id) ?? {}}
              change={(fields) => drafts.change(request.id, fields)}
              answer={
                send && holder?.takesCommands
                  ? (answer) => send({ type: 'answer', sessionId: holder.sessionId, answer })
                  : undefined
              }
            />
          ))}
          {[...drafts.byId].map(([id, { sentFor, args }]) => {
            const denial = sentFor && denialAfter(run, sentFor);
            const dismiss = (): void => drafts.change(id, { sentFor: undefined });
            return denial && <DeniedEdit key={id} denial={denial} args={args} dismiss={dismiss} />;
          })}
        </RequestList>
        {holder?.origin && !canAnswer && <p className="hint">{whereToAnswer(holder)}</p>}
        {waitingNow.some(isUnseen) && <p className="hint">A request is waiting at the latest step.</p>}
        <Steering
          text={drafts.byId.get(run.id)?.text ?? ''}
          change={(text) => drafts.change(run.id, { text })}
          steer={command && ((prompt) => command({ type: 'message', sessionId, prompt }))}
          unread={run.steps[last]?.context.inbox?.length ?? 0}
          isAsking={waitingNow.some((each) => each.holder === run)}
        />
      </section>
    </Steady>
  );
}

function doingText({ length }: Waiting[], states: string[]): string | undefined {
  if (length === 0) return states.at(-1);
  const waiting = length > 1 ? `Waiting for ${length} answers` : 'Waiting for an answer';
  return states.includes('pending') ? waiting : `${waiting}, while other work goes on`;
}

function whereToAnswer({ origin }: Run): string {
  if (origin === 'elsewhere') return 'This run is in another process, so it cannot be answered here.';
  return "This run has returned to its caller. To answer here, give the loop the visualizer's waitFor.";
}
