import { createActor } from 'xstate';
import { createLoopMachine, loadCheckpoint } from '../../src/index.js';
import { sleep } from './clock.js';

// The public ways to run an agent. Each goes from a prompt, or from `from` and `answers`, to the next outcome.

async function loop({ lead, options, toolkit }, { prompt, from, onEvent, ...rest }) {
  const made = lead.loop({ stream: false, ...options }, toolkit);
  let last;
  for await (last of from ? made.resumeStream(from, rest) : made.stream(prompt, rest)) onEvent(last);
  return last.outcome;
}

function agent({ lead, options, toolkit }, { prompt, from, onEvent: _, ...rest }) {
  const all = { ...options, toolkit, ...rest };
  return from ? lead.resume(from, all) : lead.run(prompt, all);
}

/** Unlike the facades, it can cancel at a state, and can keep its actor through a pause to send it `events`. */
async function machine({ lead, options, toolkit }, { from, onEvent, signal, ...rest }, { cancelIn, events = [] }) {
  const checkpoint = typeof from === 'string' ? await loadCheckpoint(options.store, from) : from;
  const actor = createActor(createLoopMachine(lead, options, toolkit), { input: { checkpoint, ...rest } });
  const cancel = () => actor.send({ type: 'cancel' });
  const requests = [];
  let unsent = events.length;
  return new Promise((resolve, reject) => {
    actor.subscribe({ error: reject });
    actor.on('*', (event) => {
      onEvent(event);
      if (event.type === 'state' && event.state === cancelIn) cancel();
      if (event.type === 'loop.pending') requests.push(...event.requests.filter(({ id }) => !has(requests, id)));
      if (event.type !== 'outcome') return;
      if (event.outcome.status === 'pending' && (unsent > 0 || cancelIn === 'pending')) return;
      resolve(event.outcome);
      if (event.outcome.status === 'pending') actor.stop();
    });
    signal.addEventListener('abort', cancel);
    for (const { atMs, answers: index, ok = true } of events) {
      void sleep(atMs).then(() => {
        unsent -= 1;
        if (index !== undefined) actor.send({ type: 'answer', answer: { id: requests[index]?.id ?? 'unknown', ok } });
      });
    }
    actor.start();
  });
}

const has = (requests, id) => requests.some((request) => request.id === id);

export const HOSTS = { loop, agent, machine };
