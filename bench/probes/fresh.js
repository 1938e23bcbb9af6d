import { contenderOf, parts } from '../contenders/loopchart.js';
import { cpuMs, median, repeat } from '../meters.js';
import { goOffline } from '../offline.js';
import { Script } from '../script.js';
import { SHORT_RUN } from '../task.js';

/** The median CPU time of a run, by how it is started. The ways take turns, in batches, in an order that rotates. */
export async function measure({ warmUps, batches, runs }) {
  const script = new Script(SHORT_RUN);
  goOffline(script.fetch);
  const { reader, options, toolkit } = await parts(script.rig);
  const ways = Object.entries({
    reused: reader.loop(options, toolkit),
    agentRun: { run: (prompt) => reader.run(prompt, { ...options, toolkit }) },
    newLoop: { run: (prompt) => reader.loop({ ...options }, toolkit).run(prompt) },
  }).map(([name, loop]) => ({ name, contender: contenderOf(loop), samples: [] }));

  await repeat(warmUps + batches, (batch) =>
    repeat(ways.length, async (place) => {
      const { contender, samples } = ways[(place + batch) % ways.length];
      samples.push(await cpuMs(() => repeat(runs, () => script.play(contender))));
      script.checkLastRequest();
    }),
  );
  return Object.fromEntries(ways.map(({ name, samples }) => [name, median(samples.slice(warmUps)) / runs]));
}
