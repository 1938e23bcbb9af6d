import { type ReactElement, useLayoutEffect, useRef, useState } from 'react';
import type { Message, MessageToolCall } from '../../src/transcript/message.js';
import type { Run } from '../model/run.js';
import { contentOf, textOf } from './format.js';
import { Name } from './name.js';

const PAGE = 60;
const FOLDED_CHARS = 600;

export function Transcript({ run, cursor }: { run: Run; cursor: number }): ReactElement {
  const [count, setCount] = useState(PAGE);
  const end = run.messages.findLastIndex(({ step }) => step <= cursor) + 1;
  const first = Math.max(0, end - count);
  const { modelCall } = run.timeline;
  const draft = modelCall && modelCall.to === undefined && modelCall.from <= cursor ? modelCall : undefined;
  const latest = run.messages[end - 1]?.message;
  const early = callsOf(latest).flatMap(({ id }): Message[] => {
    const { output, to = Infinity } = run.timeline.calls.get(id) ?? {};
    return output !== undefined && to <= cursor ? [{ role: 'tool', tool_call_id: id, content: output }] : [];
  });
  const messages = [...run.messages.slice(first, end).map(({ message }) => message), ...early];
  // Calls from before this actor began are in no timeline.
  const names = new Map(messages.flatMap(callsOf).map((call) => [call.id, call.function?.name]));

  const list = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (list.current && isAtEnd.current) list.current.scrollTop = list.current.scrollHeight;
  });

  return (
    <div
      className="scroll transcript"
      ref={list}
      role="log"
      aria-label="Transcript"
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 40;
      }}
    >
      {end === 0 && <p className="hint">No messages yet.</p>}
      {first > 0 && (
        <button type="button" className="more" onClick={() => setCount(count + 5 * PAGE)}>
          Show {first} earlier messages
        </button>
      )}
      {messages.map((message, index) => (
        <Entry key={first + index} message={message} run={run} names={names} />
      ))}
      {draft && (
        <article className="message assistant streaming">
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

function callsOf(message: Message | undefined): MessageToolCall[] {
  return (message?.role === 'assistant' && message.tool_calls) || [];
}

function Entry({ message, run, names }: { message: Message; run: Run; names: Map<string, string> }): ReactElement {
  const call = message.role === 'tool' ? run.timeline.calls.get(message.tool_call_id) : undefined;
  const name = message.role === 'tool' ? names.get(message.tool_call_id) : undefined;
  const text = contentOf(message.content);
  return (
    <article className={`message ${message.role} ${call?.tone ?? ''}`}>
      <h4>
        <Name of={call?.label ?? name ?? message.role} />
      </h4>
      <div>
        {text ? <Folded text={text} /> : message.role === 'tool' && <i>no output</i>}
        {callsOf(message).map(({ id, function: called }) => (
          <div key={id} className="call">
            <b>{textOf(called?.name)}</b>
            <Folded text={textOf(called?.arguments)} />
          </div>
        ))}
      </div>
    </article>
  );
}

function Folded({ text }: { text: string }): ReactElement {
  const [isOpen, setOpen] = useState(false);
  if (isOpen || text.length <= FOLDED_CHARS) return <p>{text}</p>;
  return (
    <p>
      {text.slice(0, FOLDED_CHARS)}…{' '}
      <button type="button" className="more" onClick={() => setOpen(true)}>
        Show all
      </button>
    </p>
  );
}
