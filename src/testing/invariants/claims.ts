import type { AnyStateMachine } from 'xstate';
import { isInterruptedOutput } from '../../domain/tool-result.js';
import { copy } from '../../internal/json.js';
import { ANSWER, endOf, eventsOf, isStart, MESSAGE, type RuleEvent, startOf } from '../../rules/events.js';
import { allows, mayFinish } from '../../rules/judge.js';
import { checkTools, type Rule, toRules } from '../../rules/rule.js';
import { nameOfState, type RuleState } from '../../rules/state.js';
import { step } from '../../rules/step.js';
import type { ToolIndex } from '../../tools/execute.js';
import type { LogEntry } from '../../transcript/log.js';
import type { Invariant } from './assert-invariants.js';
import type { StepOf, TraceStep } from './trace.js';

/** Rules that are only observed, each as an invariant of its name. */
export function claimsAsInvariants(
  claims: readonly AnyStateMachine[] = [],
  toolkit: ToolIndex,
  past: readonly LogEntry[] = [],
): Invariant[] {
  const tools = toolkit.tools().map(({ name }) => name);
  return toRules(claims).map((claim) => {
    checkTools(claim, tools);
    const from = copy(past.flatMap(eventsOf)).reduce(
      (state, event) => step(claim, state, event).state,
      claim.initial.state,
    );
    const invariant: Invariant = ({ steps }) => breachOf(claim, from, steps);
    return Object.defineProperty(invariant, 'name', { value: claim.name });
  });
}

function breachOf(claim: Rule, from: RuleState, steps: TraceStep[]): string | undefined {
  let state = from;
  for (const event of copy(eventsSeen(steps))) {
    if (isStart(event) && !allows(claim, state, event))
      return `${event.type} started, which it does not allow in its state "${nameOfState(state)}"`;
    state = step(claim, state, event).state;
    if (state.fault !== undefined) return state.fault;
  }
  return isDone(steps) && !mayFinish(claim, state) ? `the run is done in its state "${nameOfState(state)}"` : undefined;
}

export function isDone(steps: TraceStep[]): boolean {
  return steps.some((each) => each.type === 'ending' && each.status === 'done');
}

/** What a claim hears of a run. */
export function eventsSeen(all: TraceStep[]): RuleEvent[] {
  // A run that crashed before its first write began again.
  const steps = all.slice(all.findLastIndex(({ type }) => type === 'start'));
  return [{ type: MESSAGE, args: {} }, ...steps.flatMap((_, at) => eventAt(steps, at) ?? [])];
}

/** What a step tells a rule. Calls are told as they really overlapped, and what a crash made happen twice is told once. */
function eventAt(steps: TraceStep[], at: number): RuleEvent | RuleEvent[] | undefined {
  const own = steps[at] as TraceStep;
  const later = steps.slice(at + 1);
  const untilRequest = later.slice(0, indexOrEnd(later, 'request'));
  switch (own.type) {
    case 'toolStart':
      return startOfCall(steps, own.id) === own ? startOf(own) : undefined;
    case 'toolResult': {
      const start = startOfCall(steps, own.id);
      const isLast = !later.some((each) => each.type === 'toolResult' && each.id === own.id);
      if (!isLast) return undefined;
      if (start) return endOf(start, own);
      // The crash came between the saved intent and the start. Nobody can know that afterwards, so it counts as started.
      const call = steps.find((each) => each.type === 'call' && each.id === own.id);
      return call?.type === 'call' && isInterruptedOutput(own.output) ? [startOf(call), endOf(call, own)] : undefined;
    }
    case 'steered':
      return untilRequest.some((each) => each.type === 'resume' && each.unread)
        ? undefined
        : { type: MESSAGE, args: {} };
    case 'reply': {
      const turnOf = (each: TraceStep | undefined): number | undefined => (each as StepOf<'request'> | undefined)?.turn;
      const isLost =
        turnOf(later[untilRequest.length]) ===
        turnOf(steps.findLast(({ type }, index) => index < at && type === 'request'));
      return own.isEmpty || isLost || untilRequest.some(({ type }) => type === 'call')
        ? undefined
        : { type: ANSWER, args: {} };
    }
    default:
      return undefined;
  }
}

function indexOrEnd(steps: TraceStep[], type: TraceStep['type']): number {
  const index = steps.findIndex((each) => each.type === type);
  return index < 0 ? steps.length : index;
}

/** A start that only led to a question, or that a hook answered for, does not count. */
function startOfCall(steps: TraceStep[], id: string): StepOf<'toolStart'> | undefined {
  const own = steps.filter((each) => 'id' in each && each.id === id);
  return own.slice(own.findLastIndex(({ type }) => type === 'toolYield') + 1).find((each) => each.type === 'toolStart');
}
