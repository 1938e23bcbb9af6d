import { type Fields, isSameJson } from '../../internal/json.js';
import type { StepOf, Trace, TracedBudget, TracedMessage, TraceStep } from './trace.js';

type Finding = string | undefined;

const isFinal = (step: TraceStep): step is StepOf<'ending'> => step.type === 'ending' && step.status !== 'pending';
const isDone = (step: TraceStep): boolean =>
  (step.type === 'ending' && step.status === 'done') || (step.type === 'state' && step.state === 'done');

function noForbiddenCallRuns({ steps }: Trace): Finding {
  const denied = new Map<string, string>();
  const unapproved = new Set<string>();
  const approved = new Set<string>();
  const waiting = new Set<string>();
  const asks = new Map<string, StepOf<'ask'>>();
  for (const step of steps) {
    // A model may use an id again, once a crash has lost the reply that had it.
    if (step.type === 'call') for (const known of [denied, unapproved, approved, waiting]) known.delete(step.id);
    if (step.type === 'resume') {
      // What the checkpoint does not hold is vetted and asked anew.
      for (const id of step.open) denied.delete(id);
      waiting.clear();
    }
    if (step.type === 'denial') denied.set(step.id, step.guardrail);
    if (step.type === 'needsApproval') unapproved.add(step.id);
    if (step.type === 'ask') {
      asks.set(step.requestId, step);
      waiting.add(step.id);
      if (step.kind === 'approval') approved.delete(step.id);
    }
    if (step.type === 'answer') {
      const ask = asks.get(step.requestId);
      asks.delete(step.requestId);
      if (ask && step.ok) waiting.delete(ask.id);
      if (ask?.kind === 'approval' && step.ok) approved.add(ask.id);
    }
    if (step.type !== 'toolStart') continue;
    const { id, name } = step;
    if (denied.has(id)) return `${name} (${id}) started, though ${denied.get(id)} had denied it`;
    if (unapproved.has(id) && !approved.has(id)) return `${name} (${id}) started without the approval that it needs`;
    if (waiting.has(id)) return `${name} (${id}) started, though its request had not been granted`;
  }
  return undefined;
}

function whatRunsWasApproved({ steps }: Trace): Finding {
  const asks = new Map<string, StepOf<'ask'>>();
  const agreed = new Map<string, (Fields | undefined)[]>();
  /** The calls with an edit that their schema has yet to accept. */
  const edited = new Set<string>();
  for (const step of steps) {
    if (step.type === 'resume') for (const known of [agreed, edited]) known.clear();
    if (step.type === 'call' || step.type === 'ask' || step.type === 'edited') edited.delete(step.id);
    if (step.type === 'call') agreed.delete(step.id);
    if (step.type === 'edited') agreed.set(step.id, [step.args]);
    if (step.type === 'ask' && step.args) asks.set(step.requestId, step);
    if (step.type === 'answer') {
      const ask = asks.get(step.requestId);
      asks.delete(step.requestId);
      if (ask && step.ok && step.args) edited.add(ask.id);
      else if (ask && step.ok) agreed.set(ask.id, [...(agreed.get(ask.id) ?? []), ask.args]);
    }
    if (step.type !== 'toolStart') continue;
    if (edited.has(step.id) || agreed.get(step.id)?.every((args) => !isSameJson(args, step.args)))
      return `${step.name} (${step.id}) started with arguments that its approver had neither seen nor given`;
  }
  return undefined;
}

function doneOnlyAfterPassing({ steps }: Trace): Finding {
  let hasPassed = false;
  let signOff: string | undefined;
  for (const [index, step] of steps.entries()) {
    if (step.type === 'verdict') hasPassed = step.ok;
    // A checkpoint's word is taken only if the recording does not reach back to the verdict.
    if (step.type === 'resume' && index === 0) hasPassed = step.passed === true;
    if (step.type === 'request' || step.type === 'toolStart') hasPassed = false;
    if (step.type === 'ask' && step.id === step.requestId) signOff = step.requestId;
    const isSigned = step.type === 'answer' && step.requestId === signOff && step.ok;
    if (isSigned || step.type === 'request' || step.type === 'resume') signOff = undefined;
    if (isDone(step) && !hasPassed) return 'the run is done, but its latest work has no passing verdict';
    if (isDone(step) && signOff) return 'the run is done, but its sign-off was not granted';
  }
  return undefined;
}

function doneOnlyWithOutput({ steps }: Trace): Finding {
  let hasOutput = false;
  // A recording that begins at a resume may not reach back to the reading.
  let fits = steps[0]?.type === 'resume';
  for (const step of steps) {
    // A verdict that was saved stands, even under a schema that has changed since.
    if (step.type === 'resume' && step.passed) return undefined;
    if (step.type === 'start' || step.type === 'resume') hasOutput = step.hasOutput === true;
    if (step.type === 'reply' || step.type === 'output') fits = step.type === 'output' && step.fits;
    if (isDone(step) && hasOutput && !fits)
      return 'the run is done, but its final reply was not found to fit the output';
  }
  return undefined;
}

function noMessageGoesUnread({ steps }: Trace): Finding {
  let waiting = 0;
  let isUnsent = false;
  // A message that comes after the passing verdict is too late, and is not taken.
  let hasPassed = false;
  for (const step of steps) {
    if (step.type === 'start') [waiting, isUnsent, hasPassed] = [0, false, false];
    // A crash loses a message that was not yet saved.
    if (step.type === 'resume') [waiting, isUnsent, hasPassed] = [step.unread ?? 0, false, step.passed === true];
    if (step.type === 'message' && !hasPassed) waiting++;
    if (step.type === 'steered') [waiting, isUnsent] = [Math.max(0, waiting - 1), true];
    if (step.type === 'request') [isUnsent, hasPassed] = [false, false];
    if (step.type === 'verdict') hasPassed = step.ok;
    if (isDone(step) && (waiting > 0 || isUnsent)) return 'the run is done, but the model never got a message to it';
  }
  return undefined;
}

function nothingStartsOverBudget({ steps }: Trace): Finding {
  let budget: TracedBudget = { maxAttempts: Infinity, maxTurns: Infinity };
  let spent = { attempts: 1, turns: 0, tokens: 0, cost: 0, toolCalls: 0 };
  let isLate = false;
  const beginAttempt = (): void => void Object.assign(spent, { attempts: spent.attempts + 1, turns: 0 });
  for (const step of steps) {
    if (step.type === 'start' || step.type === 'resume') [budget, isLate] = [step.budget, false];
    if (step.type === 'resume') {
      spent = { cost: 0, ...step.spent };
      if (step.passed === false) beginAttempt();
    }
    if (step.type === 'verdict' && !step.ok) beginAttempt();
    if ('tokens' in step) spent.tokens += step.tokens;
    if ('cost' in step) spent.cost += step.cost ?? 0;
    if (step.type === 'reply' && !step.isEmpty) spent.turns++;
    if (step.type === 'steered') spent.turns = 0;
    if (step.type === 'toolYield') spent.toolCalls--;
    if (step.type === 'deadline') isLate = true;

    const { maxAttempts, maxTurns, maxTokens = Infinity, maxCost = Infinity, maxToolCalls = Infinity } = budget;
    if (step.type === 'request') {
      if (isLate) return 'a request started after the deadline';
      if (spent.attempts > maxAttempts) return `attempt ${spent.attempts} began, though maxAttempts is ${maxAttempts}`;
      if (spent.turns >= maxTurns) return `a request started once maxTurns (${maxTurns}) was spent`;
      // A sum of costs may be rounded either way.
      if (spent.cost > maxCost * (1 + 1e-9)) return `a request started once maxCost (${maxCost}) was spent`;
      if (spent.tokens >= maxTokens) return `a request started once maxTokens (${maxTokens}) was spent`;
    }
    if (step.type === 'toolStart') {
      if (isLate) return `${step.name} started after the deadline`;
      if (spent.toolCalls++ >= maxToolCalls)
        return `${step.name} started once maxToolCalls (${maxToolCalls}) was spent`;
    }
  }
  return undefined;
}

function everyStopSaysWhy({ steps }: Trace): Finding {
  for (const [index, step] of steps.entries()) {
    if (step.type === 'ending' && step.status !== 'done' && !(step.stoppedBy?.trim() && step.cause)) {
      return `the run ended as ${step.status} without both stoppedBy and cause`;
    }
    const isStop = step.type === 'state' && (step.state === 'incomplete' || step.state === 'error');
    if (isStop && !steps.slice(index).some(isFinal)) return `the run reached ${step.state}, and gave no outcome`;
  }
  return undefined;
}

function everyCallHasOneResult({ steps, messages }: Trace): Finding {
  let open = new Set<string>();
  let settled = new Set<string>();
  for (const step of steps) {
    // A result that a crash lost is given again, so results are counted between resumes, and then in the transcript.
    if (step.type === 'resume') [open, settled] = [new Set(step.open), new Set()];
    if (step.type === 'call') open.add(step.id);
    if (step.type === 'toolResult') {
      if (settled.has(step.id)) return `${step.name} (${step.id}) got a second result`;
      settled.add(step.id);
      open.delete(step.id);
    }
    const [unanswered] = open;
    if (unanswered === undefined) continue;
    if (step.type === 'request') return `a request started while the call ${unanswered} had no result`;
    if (isFinal(step)) return `the run ended while the call ${unanswered} had no result`;
  }
  const last = steps.findLast(({ type }) => type === 'ending' || type === 'resume');
  return last && isFinal(last) ? transcriptFault(messages) : undefined;
}

function transcriptFault(messages: TracedMessage[]): Finding {
  for (const [index, { tool_calls: calls = [] }] of messages.entries()) {
    const end = messages.findIndex(({ role }, at) => at > index && role !== 'tool');
    const results = calls.length > 0 ? messages.slice(index + 1, end < 0 ? undefined : end) : [];
    // A long list of calls ends in a note.
    for (const { id } of calls.filter((call) => typeof call === 'object')) {
      const count = results.filter((result) => result.tool_call_id === id).length;
      if (count !== 1) return `the transcript has ${count} results for the call ${id}`;
    }
  }
  return undefined;
}

function nothingAfterTheEnd({ steps }: Trace): Finding {
  let ending: StepOf<'ending'> | undefined;
  let isResumed = false;
  for (const step of steps) {
    if (!ending) {
      if (isFinal(step)) [ending, isResumed] = [step, false];
    } else if (step.type === 'resume' || step.type === 'start') {
      isResumed = true;
      // A store that failed does not know of the ending, and the run may go on from its last write.
      const isRetry = step.type === 'resume' && step.isRetry && ending.status !== 'done';
      if (isRetry || ending.cause === 'store') ending = undefined;
    } else if (!isSentFromOutside(step) && !(isResumed && restates(step, ending))) {
      return `"${step.type}" happened after the run had ended as ${ending.status}`;
    }
  }
  return undefined;
}

const isSentFromOutside = ({ type }: TraceStep): boolean => ['cancel', 'answer', 'message'].includes(type);

/** Resuming a finished run gives its outcome again. */
function restates(step: TraceStep, { status, cause }: StepOf<'ending'>): boolean {
  return (
    ['state', 'output', 'ask'].includes(step.type) ||
    (step.type === 'ending' && step.status === status && step.cause === cause)
  );
}

export const BUILT_IN: readonly ((trace: Trace) => Finding)[] = [
  noForbiddenCallRuns,
  whatRunsWasApproved,
  doneOnlyAfterPassing,
  doneOnlyWithOutput,
  noMessageGoesUnread,
  nothingStartsOverBudget,
  everyStopSaysWhy,
  everyCallHasOneResult,
  nothingAfterTheEnd,
];
