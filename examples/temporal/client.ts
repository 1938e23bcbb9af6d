import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';

const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233' });
const client = new Client({ connection });

// #region client
import { answerRequest, outcomeOf, stateOf } from 'loopchart/temporal';

const handle = await client.workflow.start('loopWorkflow', {
  taskQueue: 'agents',
  workflowId: randomUUID(),
  args: [{ agent: 'deployer', prompt: 'Deploy the site.', contextData: { userId: 'ann' } }],
});

// A query fails until a worker is up.
while ((await stateOf(handle).catch(() => undefined))?.state !== 'pending') await sleep(200);
for (const { id } of (await stateOf(handle)).requests) await answerRequest(handle, { id, ok: true });

const outcome = await outcomeOf(handle);
console.log(`${outcome.status}: ${outcome.text}`);
// #endregion

await connection.close();
