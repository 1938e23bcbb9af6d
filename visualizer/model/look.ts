import { textOf } from '../panels/format.js';
import type { Run, Step } from './run.js';
import type { Span } from './timeline.js';

/** How a span stands at one step of its run. */
export interface Look {
  tone: Span['tone'] | 'open' | 'waiting' | 'unchecked';
  note: string;
  /** How long it has taken so far. Absent if it has done no work. */
  ms?: number;
}

/** `now` is the time at that step. */
export function lookOf(span: Span, run: Run, cursor: number, now: number): Look {
  const { kind, tone, note, ms, from, to = Infinity } = span;
  if (to <= cursor || (from > cursor && to < Infinity)) {
    return kind === 'verdict' && tone === 'good' ? { ...passOf(run), ms } : { tone, note: textOf(note), ms };
  }
  const soFar = span.hasStarted && span.startedAt <= now ? now - span.startedAt : undefined;
  const at = from > cursor ? run.steps.length - 1 : cursor;
  if (!['running', 'pending'].includes(run.statusAt(at))) return { tone: 'stopped', note: 'did not end', ms: soFar };
  const { calls } = (run.steps[at] as Step).context;
  const stage = Array.isArray(calls) ? calls.find((call) => call?.id === span.callId)?.stage : undefined;
  if (stage === 'suspended') return { tone: 'waiting', note: 'waiting for an answer', ms: soFar };
  const isAtWork = span.callId === undefined || stage === 'started';
  return { tone: 'open', note: isAtWork ? 'running…' : stage ? 'not started' : 'no result yet', ms: soFar };
}

/** With nothing to check it, every final reply passes, which must not look like a verdict. */
export function passOf({ isChecked, steps }: Run): Look {
  if (isChecked ?? (steps[0]?.context.bounds?.maxAttempts ?? 1) > 1) return { tone: 'good', note: 'passed' };
  return { tone: 'unchecked', note: isChecked === false ? 'Not checked' : 'passed, or not checked' };
}
