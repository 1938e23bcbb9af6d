import {
  agent,
  asyncGuardrail,
  createLoopMachine,
  defineTool,
  guardrailFor,
  type LoopEvent,
  type Tool,
} from 'loopchart';
import { createActor } from 'xstate';
import { z } from 'zod';

declare module 'loopchart' {
  interface Register {
    context: { user: { limit: number; name: string } };
  }
}

export const refund = defineTool({
  name: 'refund',
  description: 'Refunds.',
  inputSchema: z.object({ cents: z.number() }),
  needsApproval: ({ cents }, { context }) => cents > context.user.limit && { prompt: 'Refund?' },
  run: ({ cents }, { run }) => `${run.context.user.name} got ${cents.toFixed()}`,
});

export const support = agent('support', {
  soul: ({ context }) => `You help ${context.user.name}.`,
  output: z.object({ refunded: z.boolean() }),
  guardrails: [
    (_, { context }) => (context.user.limit > 0 ? 'allow' : 'no'),
    guardrailFor(refund, ({ cents }, { context }) => (cents > context.user.limit ? 'too much' : 'allow')),
    asyncGuardrail(guardrailFor(refund, async ({ cents }) => cents.toFixed())),
    // @ts-expect-error A misspelt argument.
    guardrailFor(refund, ({ cent }) => cent),
    // @ts-expect-error A misspelt field of the context.
    guardrailFor(refund, (_, { context }) => context.usr),
  ],
  inputGuardrails: [async (_, { context }) => context.user.name],
  hooks: { beforeTool: ({ run }) => console.log(run.context.user.name) },
  completion: {
    verify: ({ output }, { run }) => ({ ok: output.refunded, reason: run.context.user.name }),
    maxAttempts: 2,
  },
});

export async function isRefunded(): Promise<boolean> {
  // @ts-expect-error The context lacks a field.
  await support.run('Hi.', { context: { user: { limit: 1 } } });
  const outcome = await support.run('Hi.', { context: { user: { limit: 1, name: 'Ann' } } });
  // @ts-expect-error A run that is not done may have no output.
  console.log(outcome.output.refunded);
  if (outcome.status !== 'done') return false;
  // @ts-expect-error A misspelt field of the output.
  console.log(outcome.output.refund);
  return outcome.output.refunded;
}

export const fromMachine = (): boolean | undefined =>
  createActor(createLoopMachine(support)).getSnapshot().output?.output?.refunded;
// @ts-expect-error A guardrail that waits must say so.
agent('hasty', { guardrails: [guardrailFor(refund, async () => 'allow')] });
export const lead = agent('lead', { team: [support] });

// @ts-expect-error There is no such state.
export const isVetting = (event: LoopEvent) => event.type === 'state' && event.state === 'running.veting';

// Tools with different arguments still share a list and a variable.
const tools = [refund];
tools.push(defineTool<{ id: string }>({ name: 'find', description: 'Finds.', run: ({ id }) => id }));
export const plain: Tool[] = tools;
