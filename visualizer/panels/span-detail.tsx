import type { ReactElement } from 'react';
import { visible } from '../../src/internal/text.js';
import { lookOf } from '../model/look.js';
import type { Run } from '../model/run.js';
import type { Span } from '../model/timeline.js';
import { duration, textOf, usageOf } from './format.js';
import { useNow } from './use-now.js';

/** All that is known of one row of the timeline, with nothing folded. */
export function SpanDetail({ run, span }: { run: Run; span: Span | undefined }): ReactElement {
  const now = useNow(run);
  if (!span) return <p className="scroll hint">Nothing has happened yet.</p>;
  const { tone, note, ms } = lookOf(span, run, run.steps.length - 1, now);
  const { kind, usage, args, output, text, reasoning } = span;
  const reply = run.messages.find(({ step, message }) => step === span.to && message.role === 'assistant')?.message;
  const calls = kind === 'model' && reply?.role === 'assistant' ? (reply.tool_calls ?? []) : [];
  const fields = {
    Outcome: note === output ? ({ good: 'succeeded', stopped: 'stopped' }[tone as string] ?? 'failed') : note,
    Model: run.timeline.modelCalls[span.request ?? -1]?.model,
    Began: new Date(span.startedAt).toLocaleString(),
    Took: ms === undefined ? undefined : duration(ms),
    Usage: usage && note !== usageOf(usage) ? usageOf(usage) : undefined,
    Arguments: args === undefined ? undefined : textOf(args, 2),
    [kind === 'compaction' ? 'Summary' : 'Result']: output,
    Reasoning: reasoning,
    Reply: kind === 'model' ? (reply?.content ?? text) : undefined,
    Calls: calls.map((call) => `${textOf(call?.function?.name)} ${textOf(call?.function?.arguments)}`).join('\n'),
  };
  return (
    <div className={`scroll detail ${tone}`} role="region" aria-label="Detail">
      <h3>{textOf(span.label)}</h3>
      <dl>
        {Object.entries(fields)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name} className={name.toLowerCase()}>
              <dt>{name}</dt>
              <dd>{visible(textOf(value))}</dd>
            </div>
          ))}
      </dl>
    </div>
  );
}
