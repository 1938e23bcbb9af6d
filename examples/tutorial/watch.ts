import { startVisualizer } from 'loopchart/node';
import { reply, scriptedModel } from 'loopchart/testing';
import { show } from './show.js';
import { support } from './support.js';

const scripted = scriptedModel([
  reply.call('replace', { order: 'A-17' }),
  reply.call('look_up', { order: 'A-17' }),
  reply.call('replace', { order: 'A-17' }),
  reply.text('A new one is on its way.'),
]);

const { url, inspect, waitFor } = await startVisualizer();
console.log(`Open ${url} and approve the replacement. Ctrl-C stops this program.`);

show(await support.run('Order A-17 arrived broken. Please send another.', { ...scripted.options, inspect, waitFor }));
