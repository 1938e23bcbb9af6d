import { type Call, type Ending, LAST_WORD, PERMITS, type Scenario, type Step, SUMMARY_TOKENS } from './scenario.js';

/** Questions that the docs leave open. The model takes an answer to each, rather than copy the loop's. */
export const OPEN_POINTS = [
  'tokensNamedBeforeTurns',
  'toolCallsNamedBeforeOthers',
  'surplusEndsBeforePause',
  'waitingCallHoldsBudget',
  'hookResultSpendsBudget',
  'emptyReplySpendsTokens',
  'afterLLMSeesEmptyReply',
] as const;
export type Reading = Partial<Record<(typeof OPEN_POINTS)[number], boolean>>;

export interface Prediction extends Ending {
  /** Calls that run in parallel with one that ends the run, so they may or may not have started. */
  racing: string[];
}

const STATUS_OF: Record<string, string> = {
  awaitingAnswer: 'pending',
  model: 'error',
  verifier: 'error',
  hook: 'error',
};

/** The loop as its docs describe it. It shares no code with the machine. */
export function predict(scenario: Scenario, reading: Reading): Prediction {
  const { budget = {}, options = {}, verdicts = scenario.hasOutput ? ['pass', 'pass', 'pass'] : ['pass'] } = scenario;
  const { maxTokens = Infinity, maxToolCalls = Infinity, maxCost = Infinity, maxRepeats = Infinity } = budget;
  const { fallbacks = 0 } = scenario;
  const maxTurns = options.maxTurns ?? budget.maxTurns ?? 10;
  const retries = options.retries ?? 2;
  const run = { attempts: 1, turns: 0, requests: 0, models: '', ran: [] as string[], racing: [] as string[] };
  let tokens = 0;
  let cost = 0;
  let model = 0;
  let retried = 0;
  let repeats = 0;
  const mistakes = new Set<string>();
  let executed = 0;
  let askedForMore = false;
  let fits = true;
  const { bulk, trigger, summaries = [] } = scenario.compaction ?? {};
  let view = typeof trigger === 'string' ? trigger : 'fits';
  let wasRefused = false;
  let summaryCalls = 0;
  const shownChanged = new Set<Call>();

  const cause =
    scenario.cancelledBefore === 'run' ? 'cancelled' : scenario.inputGuardrail === 'prompt' ? 'inputDenied' : gate();
  return { status: cause ? (STATUS_OF[cause] ?? 'incomplete') : 'done', cause, ...run };

  // Each function below gives the cause that stops the run, or nothing if the run goes on.

  function gate(): string | undefined {
    for (; ; run.attempts++) {
      const stop = attempt();
      if (stop) return stop;
      const verdict = fits ? verdicts[run.attempts - 1] : 'fail';
      const pauses = verdict === 'signOff' || verdict === 'refusedSignOff';
      if (pauses) model = 0;
      if (pauses && scenario.cancelledBefore === 'resume') return 'cancelled';
      if (verdict === 'pass' || verdict === 'signOff') return undefined;
      if (verdict === 'cancel') return 'cancelled';
      if (verdict !== 'fail' && !pauses) return 'verifier';
      if (run.attempts === verdicts.length) return 'completion';
    }
  }

  function attempt(): string | undefined {
    let turnsBefore = run.turns;
    let failures = 0;
    let givenUp = 0;
    let cutOffs = 0;
    for (;;) {
      const spent = spentBudget(run.turns - turnsBefore);
      if (spent) return spent;

      if (view !== 'fits' && bulk === 'replies') {
        const summary = summaries[summaryCalls++] ?? 'ok';
        if (summary === 'hook') return 'hook';
        if (summary === 'cancel') return 'cancelled';
        if (summary === 'ok' || summary === 'empty') tokens += SUMMARY_TOKENS;
        if ((summary === 'busy' || summary === 'empty') && ++failures <= retries) continue;
        // The error names no size, so the window is taken to be smaller.
        if (summary === 'tooLarge') view = 'over';
        else if (summary !== 'ok' && view === 'over') return 'model';
        else [view, failures] = ['fits', 0];
        continue;
      }

      const step = scenario.steps[run.requests] ?? LAST_WORD;
      if (step.beforeLLM) return 'hook';
      if (trigger === run.requests && !wasRefused) {
        if (bulk === 'nothing') return 'model';
        [view, wasRefused] = ['over', true];
        continue;
      }
      run.requests++;
      run.models += model;
      if (step.kind === 'cancel') return 'cancelled';
      if (step.kind === 'empty' && reading.emptyReplySpendsTokens) spend(step.tokens);
      if (step.kind === 'empty' && reading.afterLLMSeesEmptyReply && step.afterLLM) return 'hook';
      if (step.kind === 'empty' || !('tokens' in step)) {
        if (isPassing(step) && ++failures <= retries) continue;
        failures = 0;
        if (isOutage(step) && givenUp++ < fallbacks) model = (model + 1) % (fallbacks + 1);
        else if (retried++ < (scenario.retried ?? 0)) [model, givenUp] = [0, 0];
        else return 'model';
        continue;
      }

      failures = 0;
      givenUp = 0;
      run.turns++;
      spend(step.tokens);
      countRepeats(step);
      if (step.afterLLM) return 'hook';
      if (step.kind === 'filtered') return 'contentFilter';
      if (step.kind === 'cutOffAnswer') return 'outputLength';
      fits = !(scenario.hasOutput && step.unfit);
      if (!('calls' in step) && !step.steered) return undefined;

      cutOffs = step.kind === 'cutOffCalls' ? cutOffs + 1 : 0;
      if (cutOffs > retries) return 'outputLength';
      if (step.steered) {
        if (scenario.inputGuardrail === 'steering') return 'inputDenied';
        turnsBefore = run.turns;
        continue;
      }
      const stop = step.kind === 'calls' ? settle(step.calls) : undefined;
      if (stop) return stop;
    }
  }

  function spend(count: number): void {
    tokens += count;
    cost += Math.ceil(count / 2);
  }

  function countRepeats(step: Step): void {
    const made = 'calls' in step ? step.calls.map((call) => mistakeOf(call, step.kind === 'cutOffCalls')) : [];
    repeats = made.length > 0 && made.every((mistake) => mistakes.has(mistake)) ? repeats + 1 : 0;
    for (const mistake of made) mistakes.add(mistake);
    if (!step.steered) return;
    repeats = 0;
    mistakes.clear();
  }

  function spentBudget(turns: number): string | undefined {
    const spent = [turns >= maxTurns && 'maxTurns', tokens >= maxTokens && 'maxTokens'];
    if (reading.tokensNamedBeforeTurns) spent.reverse();
    spent.splice(1, 0, cost >= maxCost && 'maxCost', repeats > maxRepeats && 'stuck');
    if (askedForMore) spent[reading.toolCallsNamedBeforeOthers ? 'unshift' : 'push']('maxToolCalls');
    return spent.find(Boolean) || undefined;
  }

  /** Takes the calls of one reply to their results, through as many pauses as that needs. */
  function settle(calls: Call[]): string | undefined {
    let waiting: Call[] = [];
    let due = calls;
    for (let granted = false; ; granted = true) {
      const stop = callTools(due, granted, waiting);
      if (stop) return stop;
      if (waiting.length === 0 || (askedForMore && reading.surplusEndsBeforePause)) return undefined;

      const answered = waiting.filter((call) => call.answer).slice(0, scenario.answersSingly ? 1 : undefined);
      if (answered.length === 0) return 'awaitingAnswer';
      if (scenario.cancelledBefore === 'resume') return 'cancelled';
      model = 0;
      waiting = waiting.filter((call) => !answered.includes(call));
      due = answered.filter((call) => call.answer !== 'refuse');
    }
  }

  function callTools(calls: Call[], granted: boolean, waiting: Call[]): string | undefined {
    const started: string[] = [];
    let stop: string | undefined;
    let culprit: string | undefined;
    for (const call of calls) {
      if (call.invalid) continue;
      if (executed + (reading.waitingCallHoldsBudget ? waiting.length : 0) >= maxToolCalls) {
        askedForMore = true;
        continue;
      }
      const rulings = (granted && call.rulingsLater) || call.rulings || [];
      if (rulings.some((ruling) => !PERMITS.some((permit) => permit === ruling))) continue;

      if (call.asks && !granted) {
        waiting.push(call);
      } else if (call.beforeTool === 'throw' || call.beforeTool === 'unusable') {
        stop = 'hook';
      } else if (call.beforeTool === 'args' && call.asks === 'needsApproval' && !shownChanged.has(call)) {
        // The approver has not seen the hook's arguments.
        shownChanged.add(call);
        waiting.push(call);
      } else if (call.beforeTool === 'result') {
        if (reading.hookResultSpendsBudget) executed++;
      } else {
        executed++;
        started.push(
          call.beforeTool === 'args' ? `${call.key}*` : call.key + (granted && call.answer === 'edit' ? '+' : ''),
        );
        const ends = call.tool === 'cancel' ? 'cancelled' : call.afterTool && call.afterTool !== 'result' && 'hook';
        if (ends) [stop, culprit] = [ends, started.at(-1)];
      }
    }
    for (const key of started) (stop && key !== culprit ? run.racing : run.ran).push(key);
    return stop;
  }
}

/** Equal for two calls that the model reads as the same, with the same result. */
function mistakeOf({ key, invalid }: Call, wasCutOff: boolean): string {
  if (wasCutOff) return invalid === 'unknownTool' ? 'cut off and unknown' : 'cut off';
  return invalid === 'badJson' || invalid === 'badSchema' ? invalid : key;
}

/** Whether a fault is the server's or the quota's, and not the request's. */
function isOutage(step: Step): boolean {
  return step.kind !== 'httpError' || [402, 408, 409, 429].includes(step.status) || step.status >= 500;
}

/** Whether a fault is worth a retry. That an empty reply is such a fault is said in docs/server-quirks.md. */
function isPassing(step: Step): boolean {
  if (step.kind !== 'httpError') return true;
  return ([408, 409, 429].includes(step.status) || step.status >= 500) && (step.retryAfterS ?? 0) <= 600;
}
