// Runs in the page. It gives the tests of useLoop a component under StrictMode, and a scripted model.
import { useActorRef, useMachine } from '@xstate/react';
import {
  agent,
  createLoopMachine,
  createToolkit,
  defineTool,
  loadCheckpoint,
  memoryStore,
  pending,
  rule,
} from 'loopchart';
import { useLoop } from 'loopchart/react';
import { reply, scriptedModel } from 'loopchart/testing';
import { Activity, Component, StrictMode, useEffect } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';

class Boundary extends Component {
  state = {};
  static getDerivedStateFromError = (error) => ({ error });
  render = () => (this.state.error ? null : this.props.children);
}

/** An agent whose tools note their calls: `pay` needs approval, and `hang` never ends. */
async function rig(script, options = {}, spec = {}) {
  const model = scriptedModel(script);
  const calls = [];
  const tool = (name, run, more) =>
    defineTool({ name, description: name, ...more, run: (_, { signal }) => calls.push({ name, signal }) && run() });
  const extraTools = [tool('pay', () => 'paid', { needsApproval: true }), tool('hang', () => new Promise(() => {}))];
  const toolkit = await createToolkit({ extraTools });
  const machine = createLoopMachine(agent('clerk', spec), { ...model.options, stream: true, ...options }, toolkit);
  return { model, calls, machine };
}

function mount(machine, options, onMount) {
  const probe = { mounts: 0, renders: [] };
  function Probe(props) {
    const loop = useLoop(props.machine, options);
    probe.loop = loop;
    probe.renders.push(loop);
    // biome-ignore lint/correctness/useExhaustiveDependencies: it stands for a user's mount effect.
    useEffect(() => {
      probe.mounts += 1;
      return onMount?.(loop);
    }, []);
    return null;
  }
  const root = createRoot(document.createElement('div'), { onCaughtError: (error) => (probe.error = error) });
  probe.render = (props) =>
    flushSync(() =>
      root.render(
        <StrictMode>
          <Boundary>
            <Activity mode={props?.mode ?? 'visible'}>
              <Probe machine={props?.machine ?? machine} />
            </Activity>
          </Boundary>
        </StrictMode>,
      ),
    );
  probe.unmount = () => root.unmount();
  probe.reaches = (state) => until(() => probe.loop.state === state);
  probe.render();
  return probe;
}

/** The same through `@xstate/react`, which stops an actor and starts it again whenever React replays effects. */
function mountActor(machine, hook, input) {
  const probe = {};
  function Probe() {
    probe.actor = hook === 'useMachine' ? useMachine(machine, { input })[2] : useActorRef(machine, { input });
    return null;
  }
  const root = createRoot(document.createElement('div'));
  probe.render = (mode = 'visible') =>
    flushSync(() =>
      root.render(
        <StrictMode>
          <Activity mode={mode}>
            <Probe />
          </Activity>
        </StrictMode>,
      ),
    );
  probe.render();
  return probe;
}

async function until(holds) {
  do await new Promise((resolve) => setTimeout(resolve));
  while (!holds());
}

/** A streamed reply that the test writes piece by piece. */
function openStream() {
  let controller;
  const body = new ReadableStream({ start: (given) => (controller = given) });
  const send = (choice) =>
    controller.enqueue(new TextEncoder().encode(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`));
  return {
    reply: reply.raw(() => new Response(body, { headers: { 'content-type': 'text/event-stream' } })),
    write: (content) => send({ delta: { content } }),
    cut: () => controller.close(),
  };
}

function thrownBy(act) {
  try {
    act();
  } catch (error) {
    return String(error);
  }
}

/** A mounted run that waits for the approval of `pay`. */
async function paused(options) {
  const rigged = await rig([reply.call('pay'), reply.text('Paid.')], options);
  const probe = mount(rigged.machine);
  probe.loop.run('Pay.', { runId: 'r' });
  await probe.reaches('pending');
  return { ...rigged, probe, id: probe.loop.requests[0].id };
}

window.kit = {
  rig,
  mount,
  mountActor,
  paused,
  until,
  openStream,
  thrownBy,
  reply,
  memoryStore,
  loadCheckpoint,
  pending,
  rule,
};
