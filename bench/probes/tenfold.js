import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { contenderOf, parts } from '../contenders/loopchart.js';
import { cpuMs, median, repeat } from '../meters.js';
import { Script } from '../script.js';
import { callFor, keyOf, MODEL, PROMPT, resultOf, SHORT_RUN } from '../task.js';

const WARM_UPS = 1;
const SAMPLES = 3;

/** Each gives a function that does one checked run of a size. The model is a provider, so no request body is written. */
const WORK = {
  async turns(turns) {
    const script = new Script({ ...SHORT_RUN, turns });
    const { reader, toolkit } = await parts(script.rig);
    const contender = contenderOf(reader.loop({ model: MODEL, provider: script.provider }, toolkit));
    return () => script.play(contender);
  },

  approvals: (calls) =>
    wideReply(calls, { needsApproval: true }, async (loop) => {
      const { requests, checkpoint } = await loop.run(PROMPT);
      assert.equal(requests.length, calls);
      return loop.resume(checkpoint, { answers: requests.map(({ id }) => ({ id, ok: true })) });
    }),

  jobs: (calls) => wideReply(calls, { run: startJob }, (loop) => loop.run(PROMPT)),
};

/** The CPU time of a run of `size`, and of one ten times as large. They take turns, and a sample of each does the same work. */
export async function measure({ work, size }) {
  const [playSmall, playLarge] = await Promise.all([size, 10 * size].map(WORK[work]));
  const small = [];
  const large = [];
  await repeat(WARM_UPS + SAMPLES, async () => {
    small.push((await cpuMs(() => repeat(10, playSmall))) / 10);
    large.push(await cpuMs(playLarge));
  });
  return { smallMs: median(small.slice(WARM_UPS)), largeMs: median(large.slice(WARM_UPS)) };
}

const lookUp = ({ key }) => resultOf(key, SHORT_RUN.resultBytes);

function startJob(args, { background }) {
  background('look-up', () => setImmediate(lookUp(args)));
  return 'started';
}

/** The first reply has every call, and each later one is the answer. The transcript must hold each call's result once. */
async function wideReply(calls, toolFields, drive) {
  const keys = Array.from({ length: calls }, (_, index) => keyOf(index));
  const asking = { role: 'assistant', content: null, tool_calls: keys.map(callFor) };
  let requests;
  const complete = () => ({ message: requests++ === 0 ? asking : { role: 'assistant', content: 'Done.' } });
  const { reader, toolkit } = await parts({ lookUp, maxTurns: calls + 2 }, toolFields);
  const loop = reader.loop({ model: MODEL, provider: { name: 'scripted', complete } }, toolkit);
  return async () => {
    requests = 0;
    const { status, stoppedBy, result } = await drive(loop);
    assert.equal(status, 'done', stoppedBy);
    const told = result.messages.flatMap(({ content }) => content?.match(/key-\d+(?= holds)/g) ?? []);
    assert.deepEqual(told.toSorted(), keys);
  };
}
