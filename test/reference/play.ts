import {
  agent,
  asyncGuardrail,
  createToolkit,
  defineTool,
  type Guardrail,
  type Hooks,
  memoryStore,
  pending,
} from 'loopchart';
import { type Reply, reply, type ScriptedCall, scriptedModel } from 'loopchart/testing';
import { playCompaction } from './play-compaction.js';
import {
  type Call,
  type Ending,
  LAST_WORD,
  PRICE,
  type Ruling,
  type Scenario,
  type Step,
  type Verdict,
} from './scenario.js';

const fail = (): never => {
  throw new Error('Scripted fault.');
};
const ask = () => pending({ kind: 'confirm', prompt: 'Go on?' });

const RULINGS: Record<Ruling, () => unknown> = {
  allow: () => 'allow',
  emptyString: () => '',
  null: () => null,
  nothing: () => undefined,
  reason: () => 'not this one',
  throw: fail,
  promise: () => Promise.resolve('allow'),
  true: () => true,
  false: () => false,
};

/** Plays a scenario to a real `Loop`, through the public API and a scripted model. */
export async function play(scenario: Scenario): Promise<Ending> {
  const { steps, verdicts } = scenario;
  const calls = steps.flatMap((step) => ('calls' in step ? step.calls : []));
  const callOf = (args: Record<string, unknown>) => calls.find(({ key }) => key === args.key) as Call;
  const stepAt = (index: number) => steps[index] ?? LAST_WORD;
  const canceller = new AbortController();
  const { signal } = canceller;
  const answered = new Set<Call>();
  const askedAgain = new Set<Call>();
  const ran: string[] = [];

  const model = scriptedModel((_, index) => {
    if (stepAt(index).kind === 'cancel') canceller.abort();
    return toReply(stepAt(index));
  });

  const compacting = playCompaction(scenario.compaction, model, canceller);

  const work = defineTool<{ key: string; replaced?: true; edited?: true }>({
    name: 'work',
    description: 'Does what the scenario says.',
    inputSchema: { type: 'object', properties: { key: { type: 'string' } }, required: ['key'] },
    needsApproval: (args) => callOf(args).asks === 'needsApproval',
    run(args, { answer }) {
      const call = callOf(args);
      if (call.asks === 'tool' && !answer) return ask();
      ran.push(args.replaced ? `${call.key}*` : call.key + (args.edited ? '+' : ''));
      if (call.tool === 'cancel') canceller.abort();
      return call.tool === 'throw' ? fail() : { output: 'worked', isError: call.tool === 'errorResult' };
    },
  });

  const guardrails = Array.from(
    { length: scenario.guardrails ?? 0 },
    (_, position): Guardrail =>
      ({ args }) => {
        const call = callOf(args);
        const rulings = (answered.has(call) && call.rulingsLater) || call.rulings;
        return RULINGS[rulings?.[position] ?? 'allow']() as string;
      },
  );

  const waitingAt = scenario.asyncGuardrail ?? -1;
  const ruleAtOnce = guardrails[waitingAt];
  if (ruleAtOnce) {
    guardrails[waitingAt] = asyncGuardrail(async (call) => {
      const ruling: unknown = ruleAtOnce(call);
      // A promise is no fault here, so one that rejects takes its place among the denials.
      return ruling instanceof Promise ? fail() : (ruling as string);
    });
  }
  const denied = { nothing: '', prompt: 'Go.', steering: 'Wait.' };
  const { inputGuardrail } = scenario;
  const inputGuardrails = inputGuardrail && [async (prompt) => (prompt === denied[inputGuardrail] ? 'no' : 'allow')];

  const hookReturn = (does: Call['beforeTool'], { key }: Call) => {
    if (does === 'throw') fail();
    if (does === 'unusable') return false as never;
    if (does === 'args') return { args: { key, replaced: true } };
    return does && { result: { output: 'from a hook', isError: false } };
  };
  const hooks: Hooks = {
    beforeLLM: ({ purpose }) =>
      purpose ? compacting.beforeSummary() : stepAt(model.requests.length).beforeLLM && fail(),
    afterLLM({ purpose }) {
      if (purpose) return;
      const step = stepAt(model.requests.length - 1);
      if ('afterLLM' in step && step.afterLLM) fail();
      if (step.steered) loop.steer('Wait.');
    },
    async beforeTool({ args }) {
      const call = callOf(args);
      if (call.asks === 'beforeTool' && !answered.has(call)) return ask();
      // The tool must be reached in order to ask.
      if (call.asks === 'tool' && !answered.has(call)) return undefined;
      return hookReturn(call.beforeTool, call);
    },
    afterTool: ({ args }) => hookReturn(callOf(args).afterTool, callOf(args)) as never,
  };

  let verdict: Verdict | undefined;
  const verify = async ({ messages }) => {
    verdict = verdicts?.[messages.filter(({ content }) => content?.startsWith('Your work did not verify')).length];
    if (verdict === 'signOff' || verdict === 'refusedSignOff') return ask();
    if (verdict === 'throw') fail();
    if (verdict === 'cancel') canceller.abort();
    return { ok: verdict === 'unusable' ? ('yes' as never) : verdict !== 'fail', reason: 'Not yet.' };
  };

  const completion = verdicts && { verify, maxAttempts: verdicts.length };
  const subject = agent('subject', {
    guardrails,
    inputGuardrails,
    hooks,
    completion,
    output: scenario.hasOutput ? { type: 'string' } : undefined,
    budget: scenario.budget,
  });
  const toolkit = await createToolkit({ builtins: false, extraTools: [work] });
  const longRun = {
    model: '0',
    fallbacks: ['1', '2'].slice(0, scenario.fallbacks ?? 0).map((name) => ({ model: name })),
    prices: scenario.budget?.maxCost === undefined ? undefined : { 0: PRICE, 1: PRICE, 2: PRICE },
    store: scenario.retried ? memoryStore() : undefined,
  };
  const newLoop = () =>
    subject.loop({ ...model.options, ...scenario.options, ...longRun, ...compacting.options }, toolkit);

  let loop = newLoop();
  if (scenario.cancelledBefore === 'run') canceller.abort();
  let outcome = await loop.run('Go.', { signal, history: compacting.history });
  let retried = 0;
  while (outcome.status === 'pending' || (outcome.cause === 'model' && retried++ < (scenario.retried ?? 0))) {
    if (outcome.status !== 'pending') {
      outcome = await loop.resume(outcome.runId, { retry: true, signal });
      continue;
    }
    const due = outcome.requests
      .map(({ id, call }) => ({
        id,
        call:
          call.name === 'finalReply'
            ? { key: id, answer: verdict === 'signOff' ? 'grant' : 'refuse' }
            : callOf(call.args),
      }))
      .filter(({ call }) => call.answer)
      .sort((a, b) => calls.indexOf(a.call) - calls.indexOf(b.call))
      .slice(0, scenario.answersSingly ? 1 : undefined);
    if (due.length === 0) break;
    for (const { call } of due) {
      // A hook that changes approved arguments costs one more approval.
      const mayAskAgain = call.asks === 'needsApproval' && call.beforeTool === 'args' && !askedAgain.has(call);
      if (answered.has(call) && !mayAskAgain) throw new Error(`The call ${call.key} asked again after its answer.`);
      (answered.has(call) ? askedAgain : answered).add(call);
    }
    if (scenario.resumesElsewhere) loop = newLoop();
    if (scenario.cancelledBefore === 'resume') canceller.abort();
    const answers = due.map(({ id, call }) => ({
      id,
      ok: call.answer !== 'refuse',
      args: call.answer === 'edit' && !askedAgain.has(call) ? { key: call.key, edited: true } : undefined,
    }));
    outcome = await loop.resume(JSON.parse(JSON.stringify(outcome.checkpoint)), { answers, signal });
  }

  // A tool or request that starts after the outcome must be seen too.
  await new Promise(setImmediate);
  model.assertDone();
  const { status, cause, attempts, turns } = outcome;
  const models = model.requests.map(({ body }) => body.model).join('');
  return { status, cause, attempts, turns, requests: model.requests.length, models, ran };
}

function toReply(step: Step): Reply {
  if (step.kind === 'httpError') {
    const headers = step.retryAfterS === undefined ? undefined : { 'retry-after': String(step.retryAfterS) };
    return reply.httpError(step.status, 'Scripted fault.', { headers });
  }
  if (!('tokens' in step)) return step.kind === 'cancel' ? reply.stall() : reply.networkError();

  const usage = { promptTokens: Math.ceil(step.tokens / 2), completionTokens: Math.floor(step.tokens / 2) };
  if (step.kind === 'filtered') return { ...reply.filtered(), usage };
  const whole =
    'calls' in step
      ? reply.calls(step.calls.map(toScriptedCall), { usage })
      : reply.text(step.kind === 'empty' ? '' : step.unfit ? 'An answer.' : '"An answer."', { usage });
  return step.kind === 'cutOffAnswer' || step.kind === 'cutOffCalls' ? reply.cutOff(whole) : whole;
}

function toScriptedCall({ key, invalid }: Call): ScriptedCall {
  if (invalid === 'badJson') return { name: 'work', args: '{"key": oops' };
  if (invalid === 'badSchema') return { name: 'work', args: { key: 7 } };
  return { name: invalid ? 'missing' : 'work', args: { key } };
}
