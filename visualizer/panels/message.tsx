import { type ReactElement, useState } from 'react';
import type { Message, MessageToolCall } from '../../src/transcript/message.js';
import type { Run } from '../model/run.js';
import { contentOf, textOf } from './format.js';
import { Name } from './name.js';

const FOLDED_CHARS = 600;

export function callsOf(message: Message | undefined): MessageToolCall[] {
  return (message?.role === 'assistant' && message.tool_calls) || [];
}

/** The tools that these messages call, by the calls' ids. Calls from a given history are in no timeline. */
export function toolNamesIn(messages: Message[]): Map<string, string> {
  return new Map(messages.flatMap(callsOf).map((call) => [call.id, call.function?.name]));
}

interface Props {
  message: Message;
  run: Run;
  names: Map<string, string>;
  /** A few words on how the message came to be. */
  mark?: string;
}

export function MessageEntry({ message, run, names, mark }: Props): ReactElement {
  const call = message.role === 'tool' ? run.timeline.calls.get(message.tool_call_id) : undefined;
  const name = message.role === 'tool' ? names.get(message.tool_call_id) : undefined;
  const text = contentOf(message.content);
  const attached = message.role === 'tool' && contentOf(message.parts);
  return (
    <article className={`message ${message.role} ${call?.tone ?? ''}`}>
      <h4>
        <Name of={call?.label ?? name ?? message.role} />
      </h4>
      <div>
        {mark && <mark>{mark}</mark>}
        {text ? <Folded text={text} /> : message.role === 'tool' && <i>no output</i>}
        {attached && <p>{attached}</p>}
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
