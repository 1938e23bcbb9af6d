import { openTodos } from '../../domain/todos.js';
import { replyIn } from '../../guards/model.js';
import { isHookFault } from '../../guards/stopping.js';
import { type Fault, toFault } from '../../internal/fault.js';
import { defined } from '../../internal/json.js';
import { recordOf } from '../../transcript/log.js';
import { cutText } from '../../transcript/shorten.js';
import type { Compaction } from '../../transcript/view.js';
import type { SummarizeInput, SummarizeOutput } from '../actor-types.js';
import type { LoopContext } from '../context.js';
import type { MachineEvent } from '../events.js';
import { afterFailure, modelCall, spend } from '../model/actions.js';
import { policyIn } from '../scope.js';
import { stopOnFault } from '../stopping/actions.js';
import { apply, applyOn, applyOnError, inSequence, UNCHANGED, type Update } from '../update.js';
import { materialFor } from './material.js';
import { overflowIn, readOverflow } from './overflow.js';
import { draftFor, type Plan, planFor } from './plan.js';
import { afterCount, afterOverflow, gaugeOf, tokensInView, windowOf, withGauge } from './window.js';

const SHRINK = 0.7;

const SUMMARY_FAILED = 'the conversation does not fit the context window without a summary, which failed';
const NOTHING_CAN_GO =
  'nothing more can be left out of the conversation; shorten the prompt, the system prompt or the tools, ' +
  'or use a model with a larger window';

/** The chart is in `compacting` only with a plan. */
const planIn = (context: LoopContext): Plan => planFor(context) as Plan;

/** XState makes an actor's input even if its state is left at once, as it is when there is nothing to summarise. */
export function summaryCall(context: LoopContext): SummarizeInput {
  const { compaction, summaryChars: maxChars = 0 } = planIn(context);
  const { messages = [], allowed = 0 } = maxChars > 0 ? materialFor(context, compaction) : {};
  const call = { ...modelCall(context), messages, tools: [], failedCallIds: [] };
  return { ...call, purpose: 'summary', maxChars, maxMaterialChars: allowed };
}

function record(context: LoopContext, compaction: Compaction, error?: Fault): Update {
  const entry = { type: 'compaction', ...compaction } as const;
  const tokens = { before: tokensInView(context), after: tokensInView({ ...context, compaction: entry }) };
  const { summary, todos, ...places } = compaction;
  return {
    set: { log: context.log.concat(entry), compaction: entry, hasSummaryFailed: error && true },
    emit: [
      defined({
        type: 'compaction',
        turn: context.turns,
        summarized: compaction.from > (context.compaction?.from ?? 0),
        tokens: { ...tokens, window: windowOf(context) },
        // A summary may quote a reply that was rejected.
        view: policyIn(context).holdsText ? places : compaction,
        error,
      } as const),
    ],
  };
}

function recordSummary(context: LoopContext, { summary, usage, model }: SummarizeOutput): Update {
  const { compaction, summaryChars = 0 } = planIn(context);
  const summarized = {
    ...compaction,
    from: materialFor(context, compaction).end,
    // Models overshoot a length that they are given, and a little of that does no harm.
    summary: cutText(summary, Math.floor(summaryChars * 1.5)),
    todos: openTodos(context.log.flatMap((entry) => (entry.type === 'result' ? recordOf(entry) : []))),
  };
  return inSequence(context, [
    (before) => (usage ? spend(before, usage, model) : UNCHANGED),
    (before) => record(before, draftFor(before, summarized).compaction),
    () => ({ set: { retries: 0 } }),
  ]);
}

function skipSummary(context: LoopContext, error: unknown): Update {
  const recorded = record(context, planIn(context).compaction, toFault(error));
  return afterFailure(context, error, recorded, { set: { retries: 0 } });
}

/** A reply that the window cut off is thrown away, like one that failed. */
function learnWindow(context: LoopContext, event: MachineEvent): Update {
  const set = afterOverflow(context, overflowIn(event, windowOf(context)) ?? {});
  return afterFailure(context, 'error' in event ? event.error : replyIn(event), { set });
}

/** The window may be smaller than was thought. If the server says that it is not, the text was denser. */
function shrinkSummaryCall(context: LoopContext, error: unknown): Update {
  const [gauge, window] = [gaugeOf(context), windowOf(context)];
  const { limit = Math.floor(window * SHRINK) } = readOverflow(toFault(error).message);
  const change = limit < window ? { windowTokens: limit } : { summaryShare: (gauge.summaryShare ?? 1) * SHRINK };
  return afterFailure(context, error, { set: withGauge(context, { ...gauge, ...change }) });
}

function stopWith(context: LoopContext, error: unknown, reason: string): Update {
  const fault = toFault(error);
  const stop = stopOnFault('model', isHookFault(error) ? error : { ...fault, message: `${reason}: ${fault.message}` });
  // No call has fitted the window that was learnt, so the refusal may have had another cause.
  return afterFailure(context, error, stop, { set: withGauge(context, { model: gaugeOf(context).model }) });
}

export const compactionActions = {
  measureView: apply((context, event) => {
    const { usage } = replyIn(event);
    return usage ? { set: withGauge(context, afterCount(context, usage.promptTokens)) } : UNCHANGED;
  }),
  learnWindow: apply(learnWindow),
  shortenView: apply((context) => record(context, planIn(context).compaction)),
  recordSummary: applyOn('xstate.done.actor.summarize', (context, { output }) => recordSummary(context, output)),
  shrinkSummaryCall: applyOnError(shrinkSummaryCall),
  skipSummary: applyOnError(skipSummary),
  stopOnSummaryFault: applyOnError((context, error) => stopWith(context, error, SUMMARY_FAILED)),
  stopOnOverflow: applyOnError((context, error) => stopWith(context, error, NOTHING_CAN_GO)),
};
