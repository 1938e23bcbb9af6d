import { tool } from 'ai';
import { agent, createToolkit, memoryStore, type Provider } from 'loopchart';
import { chatHandler, fromTools } from 'loopchart/ai-sdk';
import { z } from 'zod';

const refund = tool({
  description: 'Refunds an order.',
  inputSchema: z.object({ order: z.string(), cents: z.number() }),
  needsApproval: true,
  execute: ({ cents }) => ({ refunded: cents }),
});

const support = agent('support', {
  soul: 'You help the customers of a pottery.',
  completion: {
    verify: ({ text }) =>
      /\d+%/.test(text) ? { ok: false, reason: 'Support may not offer a discount.' } : { ok: true },
    maxAttempts: 2,
  },
});

export async function supportHandler(provider: Provider): Promise<(request: Request) => Promise<Response>> {
  // This example has one user. A real server reads its session here.
  const userOf = async (_request: Request): Promise<string | undefined> => 'guest';
  // #region handler
  const options = {
    provider,
    toolkit: await createToolkit({ builtins: false, extraTools: fromTools({ refund }) }),
    store: memoryStore(),
  };

  const handler = chatHandler(async (request, id) => {
    const user = await userOf(request);
    if (!user) return new Response('Sign in first.', { status: 401 });
    return support.thread(JSON.stringify([user, id]), options);
  });
  // #endregion
  return handler;
}
