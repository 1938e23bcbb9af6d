import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
// #region worker
import { loopActivities } from 'loopchart/temporal';
import { deployer, options, toolkit } from './deployer.js';

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233' }),
  taskQueue: 'agents',
  workflowsPath: fileURLToPath(new URL('workflows.ts', import.meta.url)),
  activities: loopActivities(deployer, options, toolkit),
  // A stopping worker waits this long for its running tools. By default it interrupts them at once.
  shutdownGraceTime: '5 minutes',
});
await worker.run();
// #endregion
