import { sleep } from '../clock.js';
import { call, DONE, fail, say, task, wants } from '../script.js';

const payer = { script: [call('pay'), say('Paid.')] };
const looker = { script: [{ ...call(['look', { ms: 31 }]), ms: 13 }, say('Seen.')] };
const deployer = { script: [call('look'), call('deploy'), say('Deployed.')] };
const delegating = (team, more = {}) => ({
  team,
  script: [call(...Object.keys(team).map((name) => task(name))), DONE],
  ...more,
});
const budget = (bounds) => ({ spec: { budget: bounds } });

export const TEAMS = {
  'a member does a task': delegating({ payer }),
  'a member through agent.run': delegating({ deployer }, { host: 'agent' }),
  'an agent as a tool': { asTools: { deployer }, script: [call(['deployer', { prompt: 'Deploy.' }]), DONE] },
  'two members at once': delegating({ payer, looker }),
  'maxConcurrent makes a member wait': delegating({ payer, looker }, budget({ maxConcurrent: 1 })),
  'maxChildren refuses a member': delegating({ payer, looker }, budget({ maxChildren: 1 })),
  'maxDepth refuses a member': delegating({ middle: delegating({ payer }) }, budget({ maxDepth: 1 })),
  "a member spends the lead's tokens": delegating({ payer }, budget({ maxTokens: 20 })),
  "the lead's maxWallMs ends a member": delegating({ looker }, budget({ maxWallMs: 35 })),
  'a member that stops short': delegating({ payer: { ...payer, ...budget({ maxTurns: 1 }) } }),
  'a member whose model fails': delegating({ payer: { script: [fail(400)] } }),
  'a member with its own guardrails, model and verifier': delegating({
    payer: {
      spec: {
        model: 'scripted-small',
        uses: { tools: ['pay'] },
        guardrails: [() => 'No.'],
        completion: { verify: wants('All done.'), maxAttempts: 2 },
      },
      script: [...payer.script, DONE],
    },
  }),
  'a member that pauses beside one that works': delegating({ deployer, looker }),
  'a member that is refused': delegating(
    { deployer },
    { answer: (requests) => requests.map(({ id }) => ({ id, ok: false })) },
  ),
  'a member whose two requests are answered one at a time': delegating(
    { deployer: { script: [call('deploy', ['login', { ms: 7 }]), say('Deployed.')] } },
    { answer: ([{ id }]) => [{ id, ok: true, data: 'yes' }] },
  ),
  'a pause two levels down': delegating({ middle: delegating({ deployer }) }),
  "a member's request that expires": delegating({ payer: { script: [call(['login', { expiresMs: 60 }]), DONE] } }),
  'a member with its own waitFor': delegating({
    deployer: { ...deployer, spec: { waitFor: () => sleep(20).then(() => ({ ok: true })) } },
  }),
  "the lead's waitFor answers a member": delegating(
    { deployer },
    { options: { waitFor: () => sleep(20).then(() => ({ ok: true })) } },
  ),
  "an answer to a live actor's member": delegating({ deployer }, { events: [{ atMs: 90, answers: 0 }] }),
  'a cancel goes down the tree': delegating({ middle: delegating({ looker }) }, { cancelAtMs: 45 }),
  'a store that fails while a member works': delegating({ payer }, { storeFault: { fromMs: 15 } }),
};
