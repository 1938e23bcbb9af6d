import { agent, asyncGuardrail, createToolkit } from 'loopchart';
import { z } from 'zod';
import { tool } from '../support/loop.js';

const mustNotRun = () => {
  throw new Error('A real tool ran.');
};

/** An agent with one of everything that the loop has to enforce. */
export const releasing = {
  agent: agent('releaser', {
    guardrails: [
      function noProd({ args }) {
        return args.env === 'prod' ? 'not in prod' : 'allow';
      },
      function noWipe({ name }) {
        return name === 'wipe' ? 'never' : 'allow';
      },
    ],
    budget: { maxTurns: 2, maxTokens: 100, maxToolCalls: 3, maxWallMs: 600_000 },
    completion: { verify: mustNotRun, maxAttempts: 2 },
  }),
  toolkit: await createToolkit({
    builtins: false,
    extraTools: [
      tool('read', mustNotRun, { idempotent: true }),
      tool('mail', mustNotRun),
      tool('deploy', mustNotRun, { needsApproval: true }),
      tool('wipe', mustNotRun),
    ],
  }),
  calls: [
    { name: 'read' },
    { name: 'mail' },
    { name: 'deploy' },
    { name: 'deploy', args: { env: 'prod' } },
    { name: 'wipe' },
  ],
};

/** The same, with all that reads the run or a person's messages. */
export const reporting = {
  ...releasing,
  agent: agent('reporter', {
    ...releasing.agent.spec,
    guardrails: [
      releasing.agent.spec.guardrails[0],
      asyncGuardrail(async ({ name }, { context }) => (context.forbidden.includes(name) ? 'never' : 'allow')),
    ],
    inputGuardrails: [mustNotRun],
    output: z.object({ version: z.int() }),
  }),
  context: { forbidden: ['wipe'] },
  calls: [...releasing.calls, { name: 'deploy', args: { env: 'test' } }],
};
