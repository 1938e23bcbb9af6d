import { type ReactElement, useEffect } from 'react';
import type { Run, Step } from '../model/run.js';
import { isProblem, type Span } from '../model/timeline.js';
import { counted, duration } from './format.js';
import { isShortcut } from './shortcut.js';
import { useNow } from './use-now.js';

/** Marks that fall closer together than this share of the track are drawn as one. */
const MARKS = 300;

interface Props {
  run: Run;
  cursor: number;
  seek: (step: number) => void;
  chosen: Span | undefined;
  choose: (span: Span) => void;
}

export function Scrubber({ run, cursor, seek, chosen, choose }: Props): ReactElement {
  const present = useNow(run);
  const last = run.steps.length - 1;
  const now = cursor === last ? present : (run.steps[cursor] as Step).at;
  const endOf = ({ to, from }: Span): number => to ?? from;
  const problems = run.timeline.spans.filter(isProblem).sort((one, other) => endOf(one) - endOf(other));
  // Several can end at one step, so from a chosen one the order leads on. Both ways wrap round.
  const at = chosen ? problems.indexOf(chosen) : -1;
  const next = (at >= 0 ? problems[at + 1] : problems.find((span) => endOf(span) > cursor)) ?? problems[0];
  const previous = (at >= 0 ? problems[at - 1] : problems.findLast((span) => endOf(span) <= cursor)) ?? problems.at(-1);

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (!isShortcut(event)) return;
      const starts = run.timeline.turns.map(({ spans }) => spans[0]?.from ?? 0);
      const targets: Record<string, number | Span | undefined> = {
        ArrowLeft: event.shiftKey ? (starts.findLast((start) => start < cursor) ?? 0) : cursor - 1,
        ArrowRight: event.shiftKey ? (starts.find((start) => start > cursor) ?? last) : cursor + 1,
        Home: 0,
        End: last,
        n: next,
        p: previous,
      };
      const target = targets[event.key];
      if (target === undefined) return;
      event.preventDefault();
      if (typeof target === 'number') seek(target);
      else choose(target);
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });

  const marks = new Map(
    problems.map((span) => {
      const left = Math.round((endOf(span) / Math.max(1, last)) * MARKS) / MARKS;
      return [
        `${span.tone} ${left}`,
        <i key={`${span.tone} ${left}`} className={span.tone} style={{ left: `${left * 100}%` }} />,
      ];
    }),
  );
  const tally = (tone: Span['tone'], noun: string): ReactElement | false => {
    const count = problems.filter((span) => span.tone === tone).length;
    return count > 0 && <span className={`badge ${tone}`}>{counted(count, noun)}</span>;
  };

  return (
    <footer>
      <button
        type="button"
        aria-label="Previous step"
        title="←, or Shift ← for a turn"
        disabled={cursor === 0}
        onClick={() => seek(cursor - 1)}
      >
        ←
      </button>
      <button
        type="button"
        aria-label="Next step"
        title="→, or Shift → for a turn"
        disabled={cursor === last}
        onClick={() => seek(cursor + 1)}
      >
        →
      </button>
      <div className="slider">
        <div className="marks">{[...marks.values()]}</div>
        <input
          type="range"
          aria-label="Step"
          min={0}
          max={last}
          value={cursor}
          onChange={({ target }) => seek(target.valueAsNumber)}
        />
      </div>
      {next && previous && (
        <div className="problems">
          {tally('bad', 'failure')}
          {tally('denied', 'denial')}
          <button type="button" aria-label="Previous failure or denial" title="P" onClick={() => choose(previous)}>
            ‹
          </button>
          <button type="button" aria-label="Next failure or denial" title="N" onClick={() => choose(next)}>
            Next ›
          </button>
        </div>
      )}
      <output>
        Step {cursor + 1} of {last + 1} · {duration(now - (run.steps[0]?.at ?? 0))}
      </output>
      <button type="button" title="End" disabled={cursor === last} onClick={() => seek(last)}>
        Latest
      </button>
    </footer>
  );
}
