// `npm start`: an agent repairs a copy of ./project, under guardrails and a rule, until the project's own tests pass.
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agent, createToolkit } from 'loopchart';
import { startVisualizer, workspaceTools } from 'loopchart/node';
import type { InspectionEvent } from 'xstate';
import { chooseModel } from './model.js';
import { narrateCalls, narrateOutcome, narratePolicy, narrateTransitions, narrateVerdicts, say } from './narrate.js';
import { guardrailsFor, PROJECT, reproduceFirst, verifierFor } from './policy.js';

const TASK = '`npm test` fails in this project. Fix src/median.js so that it passes.';

const model = await chooseModel();
if (!model) {
  console.error(
    'Set OPENAI_MODEL to a model of your server, or unset OPENAI_API_KEY and OPENAI_BASE_URL for a script.',
  );
  process.exit(2);
}

const cancel = new AbortController();
// Not `once`: on Ctrl-C both the terminal and npm send the signal.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => cancel.abort());
process.stdout.on('error', () => cancel.abort());

const root = mkdtempSync(join(tmpdir(), 'loopchart-repair-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));
cpSync(PROJECT, root, { recursive: true });

const repairer = agent('repairer', {
  does: 'repairs a project whose tests fail',
  soul: 'You repair code with the tools given. Make the smallest change that is right, then say what you did.',
  guardrails: guardrailsFor(root),
  rules: [reproduceFirst],
  completion: { verify: narrateVerdicts(verifierFor(root)), maxAttempts: 3 },
  budget: { maxTurns: 10, maxWallMs: 300_000 },
  hooks: narrateCalls,
});
const toolkit = await createToolkit({ builtins: false, extraTools: workspaceTools({ root }) });
// Only someone at a terminal can follow a link, or end a server.
const visualizer = process.stdout.isTTY && process.stdin.isTTY ? await startVisualizer() : undefined;
const narrate = narrateTransitions();
const inspect = (event: InspectionEvent): void => {
  narrate(event);
  narratePolicy(event);
  visualizer?.inspect(event);
};
const loop = repairer.loop({ ...model.options, inspect }, toolkit);

say('model', model.label);
say('folder', root);
say('task', TASK);
if (visualizer) say('watch', visualizer.url);
console.log();

const outcome = await loop.run(TASK, { signal: cancel.signal });
narrateOutcome(outcome);
await model.close?.();
if (visualizer) {
  console.log();
  say('watch', `${visualizer.url} (Ctrl-C ends this)`);
  if (!cancel.signal.aborted) await once(cancel.signal, 'abort');
  await visualizer.close();
}
if (outcome.status !== 'done') process.exitCode = outcome.cause === 'cancelled' ? 130 : 1;
