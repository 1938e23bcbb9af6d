import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { assign, createActor, createMachine, fromPromise, toPromise } from 'xstate';
import { settle } from '../support/clock.js';
import { callAdd, callEach, fails, never, passes, setUp, tool } from '../support/loop.js';

const chartOf = async (script, config) => (await setUp(script, config)).machine();
const start = (machine, options) => createActor(machine, { input: { prompt: 'go' }, ...options }).start();
const descendants = (node) => Object.values(node.states).flatMap((child) => [child, ...descendants(child)]);

describe("the chart's shape", () => {
  it('has the id and the states of the contract', async () => {
    const { id, states } = await chartOf([]);
    expect(id).toBe('loop');
    const names = Object.keys(states).filter((name) => name !== 'pending');
    expect(names.toSorted().join(' ')).toBe('done error idle incomplete retry running verifying');
    expect(Object.keys(states).filter((name) => states[name].type === 'final')).toEqual([
      'done',
      'incomplete',
      'error',
    ]);
    expect(Object.keys(states.running.states)).toEqual(
      expect.arrayContaining(['ready', 'callingModel', 'backingOff', 'vetting', 'callingTools']),
    );
    expect(states.running.states.callingModel.invoke).toMatchObject([{ src: 'callModel' }]);
    expect(states.verifying.invoke).toMatchObject([{ src: 'verify' }]);
  });

  it('describes every state', async () => {
    const { root } = await chartOf([]);
    expect(descendants(root).flatMap((node) => (node.description ? [] : [node.id]))).toEqual([]);
  });

  it('gives each guardrail one labelled transition, in order', async () => {
    const noShell = () => 'allow';
    const twin = { noShell: () => 'allow' }.noShell;
    const { states } = await chartOf([], { spec: { guardrails: [noShell, () => 'allow', twin] } });
    const guards = states.running.states.vetting.always.map(({ guard }) => guard);
    expect(guards.filter((guard) => guard?.type === 'isDeniedBy').map(({ params }) => params)).toEqual([
      { index: 0, label: 'noShell' },
      { index: 1, label: 'guardrail 2' },
      { index: 2, label: 'noShell' },
    ]);
  });

  it("denies by taking that guardrail's transition", async () => {
    const taken = [];
    const guardrails = [() => 'allow', () => 'no', () => 'never asked'];
    const machine = await chartOf([callAdd(), reply.text('a')], { spec: { guardrails } });
    const inspect = (event) => event.type === '@xstate.microstep' && taken.push(...event._transitions);
    await toPromise(start(machine, { inspect }));
    expect(taken.filter(({ guard }) => guard?.type === 'isDeniedBy')).toMatchObject([
      { guard: { params: { index: 1 } } },
    ]);
  });

  it.each([
    [
      'incomplete',
      'completion maxTurns maxTokens maxToolCalls maxWallMs timeout outputLength contentFilter cancelled inputDenied maxCost stuck',
    ],
    ['error', 'model verifier hook store'],
  ])('words each cause of %s in its meta', async (status, causes) => {
    const { meta } = (await chartOf([])).states[status];
    expect(meta.status).toBe(status);
    expect(meta.stoppedBy).toEqual(Object.fromEntries(causes.split(' ').map((cause) => [cause, expect.any(String)])));
  });

  it("reads stoppedBy from the reached state's meta", async () => {
    const machine = await chartOf([reply.text('a')], { spec: { completion: { verify: fails, maxAttempts: 1 } } });
    const node = machine.states.incomplete;
    const { stoppedBy } = node.meta;
    node.meta = { ...node.meta, stoppedBy: { ...stoppedBy, completion: `Reworded: ${stoppedBy.completion}` } };
    expect((await toPromise(start(machine))).stoppedBy).toMatch(/^Reworded: .*tests are red/);
  });
});

describe('as an actor', () => {
  it('rests in idle until a run event', async () => {
    const { machine, model, sent } = await setUp([reply.text('a')]);
    const actor = createActor(machine()).start();
    await settle();
    expect([actor.getSnapshot().value, model.requests.length]).toEqual(['idle', 0]);
    const history = [
      { role: 'user', content: 'earlier' },
      { role: 'assistant', content: 'yes' },
    ];
    actor.send({ type: 'run', prompt: 'go', model: 'big', history, runId: 'r1' });
    expect(await toPromise(actor)).toMatchObject({ status: 'done', text: 'a', turns: 1 });
    expect(sent(0)).toMatchObject({ model: 'big', messages: [...history, { role: 'user', content: 'go' }] });
  });

  it('shows observers each stage, retry included, with a context of plain JSON', async () => {
    const verdicts = [fails(), passes()];
    const spec = { completion: { verify: () => verdicts.shift(), maxAttempts: 2 } };
    const machine = await chartOf([reply.httpError(500, 'x'), callAdd(), reply.text('a'), reply.text('b')], { spec });
    const actor = createActor(machine, { input: { prompt: 'go' } });
    const snapshots = [];
    actor.subscribe((snapshot) => snapshots.push(snapshot));
    await toPromise(actor.start());
    const stages = snapshots.map(({ value }) => value.running ?? value).filter((name, i, all) => name !== all[i - 1]);
    expect(stages.join(' ')).toBe(
      'callingModel backingOff callingModel vetting callingTools callingModel verifying retry callingModel verifying done',
    );
    for (const { context } of snapshots) expect(JSON.parse(JSON.stringify(context))).toEqual(context);
  });

  it('keeps two actors of one machine apart', async () => {
    const script = ({ body: { messages } }) =>
      messages.length === 1
        ? reply.call('add', { a: Number(messages[0].content), b: 0 }, { id: 'same' })
        : reply.text('a');
    const machine = await chartOf(script, { spec: { guardrails: [({ args }) => (args.a === 1 ? 'no' : 'allow')] } });
    const outcomes = await Promise.all(['1', '2'].map((prompt) => toPromise(start(machine, { input: { prompt } }))));
    expect(outcomes.map(({ result }) => result.toolCalls[0].output)).toEqual(['denied: no', '2']);
    expect(outcomes.map(({ turns }) => turns)).toEqual([2, 2]);
  });

  it('ignores a run event during a run', async () => {
    const actor = start(await chartOf([reply.text('a')]));
    actor.send({ type: 'run', prompt: 'another' });
    expect((await toPromise(actor)).result.messages.map((m) => m.content)).toEqual(['go', 'a']);
  });

  it('ends with an outcome on cancel', async () => {
    const actor = start(await chartOf([reply.stall()]));
    await settle();
    actor.send({ type: 'cancel' });
    expect(await toPromise(actor)).toMatchObject({ status: 'incomplete', cause: 'cancelled' });
  });

  it('ends with an outcome on a cancel before any run', async () => {
    const actor = createActor(await chartOf([])).start();
    actor.send({ type: 'cancel' });
    expect(actor.getSnapshot().output).toMatchObject({ cause: 'cancelled', turns: 0 });
  });

  it('aborts its request when stopped', async () => {
    const { machine, model } = await setUp([reply.stall()]);
    const actor = start(machine());
    await settle();
    actor.stop();
    expect(model.requests[0].signal.aborted).toBe(true);
  });

  it('runs each call as a child actor, and aborts them when stopped', async () => {
    const signals = [];
    const tools = [tool('wait', (_, { signal }) => never(signals.push(signal)))];
    const actor = start(await chartOf([callEach('wait', 'wait')], { tools }));
    await settle();
    expect(Object.values(actor.getSnapshot().children).filter(({ src }) => src === 'runTool')).toHaveLength(2);
    actor.stop();
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });

  it("works invoked as a child of a user's machine", async () => {
    const src = await chartOf([callAdd(), reply.text('3')]);
    const onDone = { target: 'over', actions: assign({ outcome: ({ event }) => event.output }) };
    const parent = createMachine({
      context: {},
      initial: 'working',
      states: { working: { invoke: { src, input: { prompt: 'go' }, onDone } }, over: { type: 'final' } },
      output: ({ context }) => context.outcome,
    });
    expect(await toPromise(createActor(parent).start())).toMatchObject({ status: 'done', text: '3', turns: 2 });
  });
});

describe('with provided actors', () => {
  const recording = (inputs, output) => fromPromise(async ({ input }) => output(inputs.push(input) && input));

  it('replaces callModel', async () => {
    const inputs = [];
    const callModel = recording(inputs, () => ({ message: { role: 'assistant', content: 'mine' } }));
    const outcome = await toPromise(start((await chartOf([])).provide({ actors: { callModel } })));
    expect(outcome).toMatchObject({ status: 'done', text: 'mine', result: { usage: { totalTokens: 0 } } });
    expect(inputs).toMatchObject([{ messages: [{ content: 'go' }], tools: [{}], model: 'scripted', turn: 0 }]);
  });

  it('replaces runTool, which still gets no denied or invalid call', async () => {
    const inputs = [];
    const runTool = recording(inputs, () => ({ output: 'mine', isError: false }));
    const calls = [1, 2, 'x'].map((a) => ({ name: 'add', args: { a, b: 0 }, id: `c${a}` }));
    const spec = { guardrails: [({ args }) => (args.a === 1 ? 'no' : 'allow')] };
    const { machine, added } = await setUp([reply.calls(calls), reply.text('a')], { spec });
    const { result } = await toPromise(start(machine().provide({ actors: { runTool } })));
    expect(inputs).toMatchObject([{ name: 'add', args: { a: 2, b: 0 }, id: 'c2', turn: 0 }]);
    expect(result.toolCalls).toMatchObject([{ isError: true }, { output: 'mine' }, { isError: true }]);
    expect(added).toEqual([]);
  });

  it("validates a provided callModel's calls before the guardrails and tools", async () => {
    const call = (id, args) => ({ id, type: 'function', function: { name: 'add', arguments: args } });
    const tool_calls = [call('a', '{"a":"x"}'), call('b', '{"a":1,"b":2}')];
    const callModel = recording([], ({ turn }) => ({
      message: { role: 'assistant', ...(turn === 0 ? { content: null, tool_calls } : { content: 'a' }) },
    }));
    const seen = [];
    const { machine, added } = await setUp([], { spec: { guardrails: [({ id }) => void seen.push(id)] } });
    await toPromise(start(machine().provide({ actors: { callModel } })));
    expect([seen, added]).toEqual([['b'], [{ a: 1, b: 2 }]]);
  });

  it('replaces verify', async () => {
    const inputs = [];
    const machine = await chartOf([reply.text('a')], { spec: { completion: { verify: passes, maxAttempts: 1 } } });
    const outcome = await toPromise(start(machine.provide({ actors: { verify: recording(inputs, fails) } })));
    expect(outcome).toMatchObject({ status: 'incomplete', cause: 'completion' });
    expect(inputs).toMatchObject([{ text: 'a', toolCalls: [] }]);
  });

  it.each([
    ['callModel', [], 'model'],
    ['verify', [reply.text('a')], 'verifier'],
  ])('ends in error when a provided %s rejects', async (name, script, cause) => {
    const actors = { [name]: fromPromise(() => Promise.reject(new Error('broke'))) };
    const machine = await chartOf(script, { options: { retries: 0 } });
    const outcome = await toPromise(start(machine.provide({ actors })));
    expect(outcome).toMatchObject({ status: 'error', cause, stoppedBy: expect.stringContaining('broke') });
  });

  it.each(['pending', 'paused'])('takes the result of a provided runTool that also has a field %s', async (field) => {
    const runTool = fromPromise(async () => ({ output: 'mine', isError: false, [field]: false }));
    const machine = await chartOf([callAdd(), reply.text('a')]);
    const { result } = await toPromise(start(machine.provide({ actors: { runTool } })));
    expect(result.toolCalls).toMatchObject([{ output: 'mine' }]);
  });

  it('gives an error result when a provided runTool rejects', async () => {
    const runTool = fromPromise(() => Promise.reject(new Error('broke')));
    const machine = await chartOf([callAdd(), reply.text('a')]);
    const { result } = await toPromise(start(machine.provide({ actors: { runTool } })));
    expect(result.toolCalls).toMatchObject([{ isError: true, output: expect.stringContaining('broke') }]);
  });
});
