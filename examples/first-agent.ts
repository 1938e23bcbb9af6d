import { agent, defineTool } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { z } from 'zod';

const bookings = new Set<string>();
const book = defineTool({
  name: 'book',
  description: 'Books the meeting room.',
  inputSchema: z.object({ day: z.string() }),
  run: ({ day }) => {
    bookings.add(day);
    return 'booked';
  },
});

const planner = agent('planner', {
  uses: { tools: [book] },
  // What it may do. A denied call never runs, and the model reads the reason.
  guardrails: [({ args }) => (args.day === 'Monday' ? 'allow' : 'only Monday is free')],
  // When it is done. Until this check passes, the model is sent back to work.
  completion: { verify: () => ({ ok: bookings.size > 0, reason: 'nothing is booked' }), maxAttempts: 3 },
});

// A scripted model, which needs no key.
const scripted = scriptedModel([
  reply.call('book', { day: 'Friday' }), // The guardrail denies this.
  reply.text('Booked for Friday.'), // The check rejects this.
  reply.call('book', { day: 'Monday' }),
  reply.text('Booked for Monday.'),
]);

const outcome = await planner.run('Book the meeting room.', scripted.options);
console.log(outcome.status, outcome.text);
