import { inSimulatedTime, sleep } from './clock.js';
import { HOSTS } from './hosts.js';
import { eventLine, outcomeLines } from './lines.js';
import { createWorld, RUN_ID } from './world.js';

const MAX_PAUSES = 6;
const approveAll = (requests) => requests.map(({ id }) => ({ id, ok: true, data: 'yes' }));

/** Plays a scenario to its end, answering each pause. It has a store if `stored` is given, and resumes if `from` is. */
async function play(scenario, { stored, from }) {
  const { answer = approveAll, answerAfterMs = 100, cancelAtMs, history, prompt = 'Do the work.' } = scenario;
  const host = HOSTS[scenario.host ?? (scenario.team || scenario.cancelIn || scenario.events ? 'machine' : 'loop')];
  const world = await createWorld(scenario, stored);
  const { seen, store } = world;
  const checkpoints = [];
  const controller = new AbortController();
  const watch = { signal: controller.signal, onEvent: (event) => seen.events.push(eventLine(event)) };

  const work = async () => {
    if (cancelAtMs === 0) controller.abort();
    else if (cancelAtMs) setTimeout(() => controller.abort(), cancelAtMs);
    let start = from ? { from } : { prompt, history, runId: RUN_ID };
    while (checkpoints.length < MAX_PAUSES) {
      const outcome = await host(world, { ...start, ...watch }, scenario);
      world.mark(`outcome ${outcome.status}`);
      seen.outcomes.push(outcomeLines(outcome));
      if (outcome.status !== 'pending') return;
      checkpoints.push(JSON.stringify(outcome.checkpoint));
      await sleep(answerAfterMs);
      start = { from: store ? RUN_ID : JSON.parse(checkpoints.at(-1)), answers: answer(outcome.requests) };
    }
    throw new Error('The run pauses without end.');
  };
  const workOrRefusal = () =>
    work().catch((error) => {
      if (error.name !== 'ResumeError') throw error;
      seen.outcomes.push([`rejects with ${error.code}`]);
    });
  await inSimulatedTime(workOrRefusal, () => store?.writing > 0);
  return { seen, checkpoints, entries: store?.entries, moments: world.moments };
}

/** What a stored run or a checkpoint means: what a new process does with it, when nothing more goes wrong. */
async function resumed(scenario, start) {
  const { cancelAtMs, cancelIn, storeFault, events, ...calm } = scenario;
  const { requests, effects, outcomes } = (await play(calm, start)).seen;
  return { requests, effects, outcomes };
}

const fromEntries = (scenario, stored) => (stored.length > 0 ? resumed(scenario, { stored, from: RUN_ID }) : 'nothing');

/** All that a scenario is held to, and the entries and checkpoints that it wrote on the way. */
export async function observe(scenario) {
  const plain = await play(scenario, {});
  const { seen, entries, moments } = await play(scenario, { stored: [] });
  const statuses = entries.map(({ status }) => status).filter((status, at, all) => status !== all[at - 1]);
  const meanings = new Map();
  const storedBy = [];
  for (const { what, entries: count } of moments) {
    // An abort is no step that waits for the store.
    if (what.startsWith('abort')) continue;
    if (!meanings.has(count)) meanings.set(count, await fromEntries(scenario, entries.slice(0, count)));
    storedBy.push({ moment: what, resumed: meanings.get(count) });
  }
  return {
    behaviour: { withoutStore: plain.seen, withStore: { ...seen, statuses }, storedBy },
    written: { entries, checkpoints: plain.checkpoints },
  };
}

/** What each prefix of the entries, and each checkpoint, resumes to. */
export async function resumeAll(scenario, { entries, checkpoints }) {
  const all = {};
  for (let count = 1; count <= entries.length; count++) {
    all[`${count} entries`] = await fromEntries(scenario, entries.slice(0, count));
  }
  for (const [index, text] of checkpoints.entries()) {
    all[`checkpoint ${index}`] = await resumed(scenario, { from: JSON.parse(text) });
    all[`checkpoint ${index}, into a store`] = await resumed(scenario, { from: JSON.parse(text), stored: [] });
  }
  return all;
}
