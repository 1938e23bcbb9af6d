// npx tsx examples/server/demo.ts
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startBackEnd } from './app.js';
import { ticketClient } from './client.js';
import { chooseUpstream } from './model.js';
import { openShop } from './shop.js';

const upstream = await chooseUpstream();
const folder = await mkdtemp(join(tmpdir(), 'desk-'));
const where = { url: process.env.DATABASE_URL, path: join(folder, 'runs.db') };
const shops = [await openShop(where), await openShop(where)];
const instances = await Promise.all(shops.map((shop) => startBackEnd(upstream.options, shop)));
const urls = instances.map(({ url }) => url);
console.log(`${upstream.label}. Two instances: ${urls.join(' and ')}`);

const ticket = `alice/${Date.now()}`;
const [alice, sam] = [ticketClient(urls, ticket, 'alice'), ticketClient(urls.toReversed(), ticket, 'sam')];
const posts = [alice.post('messages', { text: 'Refund order 1042.' })];

// Alice's connection drops after every piece of text, and each time she re-attaches at the other instance.
for (let hasEnded = false; !hasEnded; ) {
  for await (const event of alice.events()) {
    if (event.type === 'text') process.stdout.write(event.text);
    if (event.type === 'loop.pending') {
      console.log(`\n${event.requests[0]?.prompt} Sam approves half.`);
      const args = { order: '1042', cents: 1200 };
      posts.push(sam.post('answers', [{ id: event.requests[0]?.id, ok: true, args }]));
    }
    hasEnded = event.type === 'outcome' && event.outcome.status !== 'pending';
    if (hasEnded || event.type === 'text') break;
  }
}
await Promise.all(posts);
console.log('\nRefunds:', await shops[0]?.db.query('SELECT * FROM refunds'));

for (const each of [...instances, ...shops]) await each.close();
await upstream.close?.();
await rm(folder, { recursive: true });
