import { Fragment, type ReactElement, useEffect, useRef, useState } from 'react';
import type { Message } from '../../src/transcript/message.js';
import type { Run } from '../model/run.js';
import { isCompaction, isOpen } from '../model/timeline.js';
import { callsOf, MessageEntry, toolNamesIn } from './message.js';
import { useFollow } from './use-follow.js';

const PAGE = 60;

export function Transcript({ run, cursor, seeks }: { run: Run; cursor: number; seeks: unknown }): ReactElement {
  const [count, setCount] = useState(PAGE);
  const { list, isAway } = useFollow(seeks, ({ scrollHeight }) => scrollHeight);
  const end = run.messages.findLastIndex(({ step }) => step <= cursor) + 1;
  // While the user reads further up, the first message stays, or the text would slide from under them.
  const readUpTo = useRef(end);
  const anchor = isAway() ? readUpTo.current : end;
  useEffect(() => {
    readUpTo.current = anchor;
  });
  const first = Math.max(0, anchor - count);

  const { modelCall, calls, spans } = run.timeline;
  const draft = isOpen(modelCall) && modelCall.from <= cursor ? modelCall : undefined;
  const early = callsOf(run.messages[end - 1]?.message).flatMap(({ id }) => {
    const { output, to = Infinity } = calls.get(id) ?? {};
    const message: Message = { role: 'tool', tool_call_id: id, content: output ?? '' };
    return output !== undefined && to <= cursor ? [{ step: to, message }] : [];
  });
  const shown = [...run.messages.slice(first, end), ...early];
  const names = toolNamesIn(shown.map(({ message }) => message));
  const compactions = spans.filter((span) => isCompaction(span) && span.from <= cursor);

  return (
    <div className="scroll transcript" ref={list} role="log" aria-label="Transcript">
      {end === 0 && <p className="hint">No messages yet.</p>}
      {first > 0 && (
        <button type="button" className="more" onClick={() => setCount(count + 5 * PAGE)}>
          Show earlier messages ({first} more)
        </button>
      )}
      {shown.map(({ step, message }, index) => (
        <Fragment key={first + index}>
          <MessageEntry message={message} run={run} names={names} />
          {compactions
            .filter(({ from }) => step <= from && from < (shown[index + 1]?.step ?? Infinity))
            .map(({ from, note }) => (
              <p key={from} className="compacted">
                Compaction: {note}
              </p>
            ))}
        </Fragment>
      ))}
      {draft && (
        <article className={run.isLive ? 'message assistant streaming' : 'message assistant'}>
          <h4>assistant</h4>
          <div>
            {draft.reasoning && <p className="reasoning">{draft.reasoning}</p>}
            <p>{draft.text}</p>
          </div>
        </article>
      )}
    </div>
  );
}
