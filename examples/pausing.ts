import assert from 'node:assert/strict';
import { agent, defineTool, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([
  reply.call('deploy', {}),
  reply.text('Deployed.'),
  reply.call('sign_in', {}),
  reply.text('You are signed in.'),
]);

// #region pause
const deploy = defineTool({ name: 'deploy', description: 'Deploys the site.', needsApproval: true, run: () => 'live' });
const releaser = agent('releaser', { uses: { tools: [deploy] } });

const paused = await releaser.run('Deploy the site.', options);
assert(paused.status === 'pending');

const answers = paused.requests.map(({ id }) => ({ id, ok: true }));
const outcome = await releaser.resume(paused.checkpoint, { ...options, answers });
// #endregion

assert.equal(outcome.status, 'done');

// #region pending
const signIn = defineTool({
  name: 'sign_in',
  description: 'Signs in with a one-time code.',
  run(_, { request, answer }) {
    if (request?.kind !== 'code') return pending({ kind: 'code', prompt: 'Enter the code that we sent you.' });
    return answer?.data === '481516' ? 'Signed in.' : 'The code is wrong.';
  },
});
// #endregion

const assistant = agent('assistant', { uses: { tools: [signIn] }, waitFor: () => ({ ok: true, data: '481516' }) });
const { result } = await assistant.run('Sign me in.', options);
assert.equal(result.toolCalls[0]?.output, 'Signed in.');
