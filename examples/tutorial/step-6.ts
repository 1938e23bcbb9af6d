import { memoryStore } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { show } from './show.js';
import { support } from './support.js';

const scripted = scriptedModel([
  // The replies to the first message
  reply.call('look_up', { order: 'A-17' }),
  reply.call('refund', { order: 'A-17', dollars: 24 }),
  reply.text('I have refunded $24.00.'),
  // The replies to the second message
  reply.call('replace', { order: 'A-17' }),
  reply.text('Sorry, I cannot replace an order that I have refunded.'),
]);

const store = memoryStore();
const thread = support.thread('ticket-1', { ...scripted.options, store });

await thread.send('Order A-17 arrived broken.');
show(await thread.send('Thanks. Please send a new one too.'));
