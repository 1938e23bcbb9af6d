import assert from 'node:assert/strict';
import { cpuMs, median, repeat } from '../meters.js';
import { Script } from '../script.js';
import { SHORT_RUN } from '../task.js';

const WARM_UPS = 1;
const SAMPLES = 3;

/** What a message costs in saved conversations of each length. Each message has one tool call, with a 1 KB result. */
export async function measure({ contender, lengths }) {
  const { setUpSaved } = await import(`../contenders/${contender}.js`);
  const script = new Script({ ...SHORT_RUN, turns: 2, resultBytes: 1000 });
  const longest = Math.max(...lengths);
  let lastBody;
  let requests = 0;
  // A call's id may not come twice in a conversation.
  const fetch = async (url, init) => {
    lastBody = init.body;
    const response = await script.fetch(url, init);
    const text = (await response.text()).replace(/"(call_|chatcmpl-)/g, `"$1${requests++}-`);
    return new Response(text, { headers: response.headers });
  };

  /** A sample has as many messages as the longest conversation. */
  async function sample(length) {
    const saved = await setUpSaved({ ...script.rig, fetch });
    const converse = (id) => repeat(length, () => script.play({ run: () => saved.send(`conversation-${id}`) }));
    const ms = await cpuMs(() => repeat(longest / length, converse));
    assert.equal(JSON.parse(lastBody).messages.length, 4 * length, 'The last request lacks part of the conversation.');
    return { ms: ms / longest, bytes: (await saved.storedBytes()) / longest };
  }

  const samples = lengths.map(() => []);
  await repeat(WARM_UPS + SAMPLES, async () => {
    for (const [index, length] of lengths.entries()) samples[index].push(await sample(length));
  });
  return {
    cpuMs: samples.map((each) => median(each.slice(WARM_UPS).map(({ ms }) => ms))),
    stored: samples.map((each) => each.at(-1).bytes),
  };
}
