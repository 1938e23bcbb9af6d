import { agent, asyncGuardrail, createToolkit, defineTool, memoryStore } from 'loopchart';
import { z } from 'zod';

/** An agent with all that adds to the chart. `ran` notes each of its own parts that runs. */
export async function fullest({ budget = {}, maxAttempts = 2, options = {} } = {}) {
  const ran = [];
  const noting = (name, value?) => () => {
    ran.push(name);
    return value;
  };
  const inputSchema = z.object({ path: z.string() });
  const extraTools = [
    defineTool({ name: 'look', description: 'Looks.', inputSchema, idempotent: true, run: noting('tools', 'seen') }),
    defineTool({ name: 'ship', description: 'Ships.', needsApproval: true, run: noting('tools', 'shipped') }),
    agent('reviewer').asTool({ model: 'm', baseUrl: 'http://model.invalid/v1', fetch: noting('member') }),
  ];
  const noSecrets = ({ args }) => (args.path === '.env' ? 'it is secret' : 'allow');
  const staysInside = async ({ args }, { context }) => (args.path === context.outside ? 'it is outside' : 'allow');
  const store = memoryStore();
  const given = {
    agent: agent('shipper', {
      guardrails: [noSecrets, asyncGuardrail(staysInside)],
      inputGuardrails: [noting('inputGuardrails')],
      output: z.object({ version: z.int() }),
      budget: { maxTurns: 4, maxTokens: 1000, maxToolCalls: 3, maxWallMs: 60_000, ...budget },
      completion: { verify: noting('verifier', { ok: true }), maxAttempts },
      hooks: { beforeTool: noting('hooks'), beforeLLM: noting('hooks') },
    }),
    toolkit: await createToolkit({ extraTools }),
    context: { outside: '..' },
    options: {
      baseUrl: 'http://model.invalid/v1',
      fetch: async () => noting('fetch', new Response('{}'))(),
      store: { load: store.load, append: (entry) => noting('store', store.append(entry))() },
      waitFor: noting('waitFor', { ok: true }),
      timeoutMs: 120_000,
      ...options,
    },
    calls: [
      ...['a.txt', '.env', '..'].map((path) => ({ name: 'look', args: { path } })),
      { name: 'ship' },
      { name: 'ship', args: { path: '.env' } },
      { name: 'reviewer', args: { prompt: 'Review.' } },
    ],
  };
  return { given, ran };
}
