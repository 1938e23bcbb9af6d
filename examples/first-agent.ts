import assert from 'node:assert/strict';
import { reply, scriptedModel } from 'loopchart/testing';

// A scripted model on loopback stands in for OpenAI, so that this file runs offline.
const server = await scriptedModel([
  reply.call('book', { day: 'Friday' }),
  reply.text('The room is booked.'),
  reply.call('book', { day: 'Monday' }),
  reply.text('The room is booked for Monday.'),
]).listen();
Object.assign(process.env, { OPENAI_BASE_URL: server.baseUrl, OPENAI_API_KEY: 'scripted-api-key' });

// #region agent
import { agent, defineTool } from 'loopchart';
import { z } from 'zod';

const bookings = new Set<string>();
const book = defineTool({
  name: 'book',
  description: 'Books the meeting room.',
  inputSchema: z.object({ day: z.enum(['Monday', 'Friday']) }),
  run: ({ day }) => {
    bookings.add(day);
    return 'booked';
  },
});

const planner = agent('planner', {
  uses: { tools: [book] },
  // What it may do. A denied call never runs; the model reads the reason and goes on.
  guardrails: [({ args }) => (args.day === 'Friday' ? 'the office is shut on Friday' : 'allow')],
  // When it is done. Until this passes, the model is sent back with the reason.
  completion: { verify: () => ({ ok: bookings.size > 0, reason: 'nothing is booked' }), maxAttempts: 3 },
});

const outcome = await planner.run('Book the meeting room for any day.', { model: 'gpt-4o' });
console.log(outcome.status === 'done' ? outcome.text : outcome.stoppedBy);
// #endregion

await server.close();
assert.equal(outcome.status, 'done');
assert.equal(outcome.attempts, 2);
assert.deepEqual([...bookings], ['Monday']);
