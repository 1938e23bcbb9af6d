import { type ReactElement, useState } from 'react';
import { messagesOf } from '../../src/inspect/model-calls.js';
import type { Message } from '../../src/transcript/message.js';
import type { Run } from '../model/run.js';
import { isCompaction, type Span, type Turn } from '../model/timeline.js';
import { counted, textOf, usageOf } from './format.js';
import { MessageEntry, toolNamesIn } from './message.js';

const PAGE = 100;

/** What the latest model call up to the cursor sent. */
export function ModelInput({ run, cursor }: { run: Run; cursor: number }): ReactElement {
  const isBegun = ({ kind, from }: Span): boolean => kind === 'model' && from <= cursor;
  const turn = run.timeline.turns.findLast(({ spans }) => spans.some(isBegun));
  const span = turn?.spans.findLast(isBegun);
  if (!turn || !span) return <p className="scroll hint">The model has not been called yet.</p>;
  return <Sent key={span.from} run={run} turn={turn} span={span} />;
}

function Sent({ run, turn, span }: { run: Run; turn: Turn; span: Span }): ReactElement {
  const [count, setCount] = useState(PAGE);
  const transcript = run.messages.filter(({ step }) => step <= span.from).map(({ message }) => message);
  const calls = run.timeline.modelCalls.slice(0, (span.request ?? -1) + 1);
  const call = calls.at(-1);
  const sent = call ? messagesOf(calls, transcript) : transcript.map((message, place) => ({ message, place }));
  const tools = calls.findLast((each) => each.tools)?.tools ?? [];
  const names = toolNamesIn(transcript);
  const compaction = run.timeline.spans.findLast((each) => isCompaction(each) && each.from <= span.from);
  const whole = new Set(sent.flatMap(({ place }) => place ?? [])).size;
  const facts = [
    `Turn ${turn.number}`,
    call?.model,
    counted(sent.length, 'message'),
    span.usage && usageOf(span.usage),
  ];

  return (
    <div className="scroll sent" role="region" aria-label="Model input">
      <h3>
        {facts
          .filter(Boolean)
          .map((fact) => textOf(fact))
          .join(' · ')}
      </h3>
      {!call && <p className="hint">The request itself was not recorded. This is the transcript as it stood.</p>}
      {compaction && (
        <p className="compacted">
          Compaction: {compaction.note}. Of the transcript's {counted(transcript.length, 'message')}, {whole} were sent
          whole.
        </p>
      )}
      {tools.length > 0 && (
        <details>
          <summary>
            {counted(tools.length, 'tool')}
            {call?.toolChoice && `, with the choice ${textOf(call.toolChoice)}`}
          </summary>
          <pre>
            {textOf(
              tools.map((tool) => tool?.function),
              2,
            )}
          </pre>
        </details>
      )}
      {sent.slice(0, count).map(({ message, place }, index) => (
        <MessageEntry key={index} message={message} run={run} names={names} mark={markOf(message, place)} />
      ))}
      {sent.length > count && (
        <button type="button" className="more" onClick={() => setCount(count + 5 * PAGE)}>
          Show later messages ({sent.length - count} more)
        </button>
      )}
    </div>
  );
}

function markOf({ role }: Message, place: number | undefined): string | undefined {
  if (place !== undefined) return undefined;
  return role === 'tool' ? 'differs from the transcript' : 'not in the transcript';
}
