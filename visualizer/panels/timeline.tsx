import { type ReactElement, useLayoutEffect, useMemo, useState } from 'react';
import { lookOf } from '../model/look.js';
import type { Run, Step } from '../model/run.js';
import { SPAN_FILTERS, spanHas } from '../model/search.js';
import type { Span, Turn } from '../model/timeline.js';
import { Budgets } from './budgets.js';
import { Finder, isNarrowed, type Search } from './finder.js';
import { duration, textOf } from './format.js';
import { useFollow } from './use-follow.js';
import { useNow } from './use-now.js';

/** Rows are of one height, so that only those in view need be drawn. It is also in `panels.css`. */
const ROW_PX = 21;
const DRAWN_ROWS = 90;
const ROWS_ABOVE = 15;
const NOTE_CHARS = 300;

interface Props {
  run: Run;
  cursor: number;
  /** Changes each time that the user goes somewhere. */
  seeks: unknown;
  chosen: Span | undefined;
  choose: (span: Span) => void;
}

/** With no span, it is the heading of an attempt. */
interface Row {
  turn: Turn;
  span?: Span;
}

export function TimelinePanel({ run, cursor, seeks, chosen, choose }: Props): ReactElement {
  const [search, setSearch] = useState<Search>({ query: '' });
  const [top, setTop] = useState(0);
  const present = useNow(run);
  const step = run.steps[cursor] as Step;
  const now = cursor === run.steps.length - 1 ? present : step.at;
  const news = run.steps.length + run.heard;
  const rows = useMemo(() => (news > 0 ? rowsOf(run, search) : []), [run, search, news]);
  const chosenAt = chosen ? rows.findIndex(({ span }) => span === chosen) : -1;
  const current = chosenAt >= 0 ? chosenAt : rows.findLastIndex(({ span }) => span && span.from <= cursor);

  // A step that is held is brought into view once. Only the end of a live run keeps moving.
  const key = useMemo(() => [seeks, search], [seeks, search]);
  const [reached, reach] = useState<unknown>();
  const isMoving = reached !== key || (cursor === run.steps.length - 1 && !chosen);
  const { list } = useFollow(key, ({ scrollTop, clientHeight }) => {
    const [highest, lowest] = [current * ROW_PX, (current + 1) * ROW_PX - clientHeight];
    if (!isMoving || (lowest <= scrollTop && scrollTop <= highest)) return scrollTop;
    return lowest + clientHeight / 2;
  });
  useLayoutEffect(() => {
    reach(key);
    setTop(list.current?.scrollTop ?? 0);
  }, [key, list, rows]);

  const first = Math.max(0, Math.floor(top / ROW_PX) - ROWS_ABOVE);
  const found = rows.filter(({ span }) => span).length;
  return (
    <section className="timeline" aria-label="Timeline">
      <Budgets step={step} now={now} />
      <Finder of="steps" filters={Object.keys(SPAN_FILTERS)} search={search} found={found} onChange={setSearch} />
      <div className="scroll" ref={list} onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}>
        {found === 0 && (
          <p className="hint">
            {isNarrowed(search) ? 'No step matches.' : 'Model calls, tool calls and verdicts appear here.'}
          </p>
        )}
        <div style={{ height: rows.length * ROW_PX, paddingTop: first * ROW_PX }}>
          {rows.slice(first, first + DRAWN_ROWS).map(({ turn, span }, offset) => {
            const index = first + offset;
            if (!span) return <h3 key={index}>Attempt {textOf(turn.attempt)}</h3>;
            const { tone, note, ms } = lookOf(span, run, cursor, now);
            const isFirst = rows[index - 1]?.turn !== turn || !rows[index - 1]?.span;
            return (
              <button
                type="button"
                key={index}
                className={`span ${span.kind} ${tone}${span.from > cursor ? ' future' : ''}`}
                aria-current={index === current}
                onClick={() => choose(span)}
              >
                <span className="number">{isFirst && `Turn ${turn.number}`}</span>
                <span className="label" title={textOf(span.label)}>
                  {textOf(span.label)}
                </span>
                <span className="track">
                  <i style={barOf(span, ms ?? 0, turn, present)} />
                </span>
                <span className="ms">{ms !== undefined && duration(ms)}</span>
                <span className="note">{tone === 'good' ? withArguments(span, note) : note.slice(0, NOTE_CHARS)}</span>
              </button>
            );
          })}
        </div>
      </div>
    </section>
  );
}

function rowsOf({ timeline: { turns } }: Run, search: Search): Row[] {
  const passes = SPAN_FILTERS[search.filter ?? ''] ?? (() => true);
  return turns.flatMap((turn, index) => [
    ...(turn.attempt === turns[index - 1]?.attempt || isNarrowed(search) ? [] : [{ turn }]),
    ...turn.spans.filter((span) => passes(span) && spanHas(span, search.query)).map((span) => ({ turn, span })),
  ]);
}

/** Calls that succeeded are best told apart by what they were given. */
function withArguments({ args }: Span, note: string): string {
  const given = textOf(args);
  return (given === '' || given === '{}' ? note : `${given} → ${note}`).slice(0, NOTE_CHARS);
}

/** The span's share of its turn. While the turn goes on, its track is longer than it is, so that the bar can grow. */
function barOf(span: Span, ms: number, { spans }: Turn, present: number): { left: string; width: string } {
  const start = spans[0]?.startedAt ?? 0;
  const endOf = (each: Span): number => (each.to === undefined ? present : each.startedAt + (each.ms ?? 0));
  const taken = spans.reduce((longest, each) => Math.max(longest, endOf(each) - start), 1);
  const whole = spans.some(({ to }) => to === undefined) ? taken + 10_000 : taken;
  const share = (part: number): string => `${Math.max(0, part / whole) * 96}%`;
  return { left: share(span.startedAt - start), width: share(ms) };
}
