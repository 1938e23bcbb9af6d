// Plan, build and review as phases of one run: one log, one budget, and a person's sign-off before it is done.
import assert from 'node:assert/strict';
import { agent, defineTool, pending } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { createMachine } from 'xstate';
import { z } from 'zod';

const files = new Map([['greeting.txt', 'Helo, world']]);
const path = z.string();
const tools = [
  defineTool({
    name: 'read',
    description: 'Reads a file.',
    inputSchema: z.object({ path }),
    run: ({ path }) => files.get(path) ?? { output: `There is no ${path}.`, isError: true },
  }),
  defineTool({
    name: 'write',
    description: 'Writes a file.',
    inputSchema: z.object({ path, text: z.string() }),
    run: ({ path, text }) => `${files.set(path, text).size} file(s) saved`,
  }),
  defineTool({
    name: 'request_changes',
    description: 'Sends the work back to be built again.',
    inputSchema: z.object({ why: z.string() }),
    run: () => 'Sent back.',
  }),
];

// #region phases
const workflow = createMachine({
  id: 'workflow',
  initial: 'plan',
  states: {
    plan: {
      meta: { instructions: 'Read what you need, then reply with a plan.', tools: ['read'], model: 'large' },
      on: { 'loop.answer': 'build' },
    },
    build: {
      meta: { instructions: 'Make the change, then say what you did.', tools: ['read', 'write'] },
      on: { 'loop.answer': 'review' },
    },
    review: {
      tags: 'mayFinish',
      meta: {
        instructions: 'Review the work. Request changes, or sum it up for the owner.',
        tools: ['read', 'request_changes'],
        model: 'large',
      },
      on: { 'request_changes.done': 'build' },
    },
  },
});

const developer = agent('developer', {
  model: 'small',
  uses: { tools },
  rules: [workflow],
  budget: { maxTurns: 20, maxTokens: 200_000 },
  completion: { verify: ({ text }) => pending({ kind: 'approval', prompt: `Sign this off? ${text}` }), maxAttempts: 2 },
});
// #endregion

const write = (text: string) => reply.call('write', { path: 'greeting.txt', text });
const read = reply.call('read', { path: 'greeting.txt' });
const model = scriptedModel([
  // This scripted model tries to write while it is planning.
  write('Hi'),
  read,
  reply.text('I will mend the spelling, and end the sentence.'),
  write('Hello, world'),
  reply.text('The spelling is mended.'),
  reply.call('request_changes', { why: 'The sentence has no full stop.' }),
  write('Hello, world.'),
  reply.text('It has its full stop.'),
  read,
  reply.text('The greeting is now "Hello, world."'),
]);
const options = { ...model.options, model: 'inherit' };

// #region signoff
const paused = await developer.run('Fix the greeting.', options);
assert(paused.status === 'pending');
const answers = paused.requests.map(({ id }) => ({ id, ok: true }));
const outcome = await developer.resume(paused.checkpoint, { ...options, answers });
// #endregion

for (const { body } of model.requests) {
  const shown = (body.tools as { function: { name: string } }[]).map((tool) => tool.function.name);
  console.log(`${String(body.model)} with ${shown.join(', ')}`);
}
console.log(`${outcome.status} after ${outcome.turns} turns: ${outcome.text}`);
assert.equal(outcome.status, 'done');
assert.equal(files.get('greeting.txt'), 'Hello, world.');
assert.match(outcome.result?.toolCalls[0]?.output ?? '', /^denied: The rule "workflow" does not allow write/);
model.assertDone();
