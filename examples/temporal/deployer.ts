import { agent, createToolkit, defineTool } from 'loopchart';
import type { LoopActivitiesOptions } from 'loopchart/temporal';
import { reply, scriptedModel } from 'loopchart/testing';

interface User {
  name: string;
}

const users = new Map<string, User>([['ann', { name: 'Ann' }]]);

const deploy = defineTool({
  name: 'deploy',
  description: 'Deploys the site.',
  needsApproval: true,
  run: (_, { callKey, run }) => `deployed for ${(run.context as User).name}, with the idempotency key ${callKey}`,
});

export const toolkit = await createToolkit({ extraTools: [deploy] });

export const deployer = agent('deployer', {
  completion: {
    verify: ({ toolCalls }) => ({ ok: toolCalls.some(({ isError }) => !isError), reason: 'Nothing was deployed.' }),
    maxAttempts: 2,
  },
});

// A scripted model, so that the example needs no key.
const model = scriptedModel(({ body }) =>
  (body.messages as unknown[]).length === 1 ? reply.call('deploy') : reply.text('The site is live (scripted model).'),
);

// #region context
export const options: LoopActivitiesOptions = {
  ...model.options,
  contextFor({ userId }: { userId: string }) {
    const user = users.get(userId);
    if (!user) throw new Error(`There is no user "${userId}".`);
    return user;
  },
};
// #endregion
