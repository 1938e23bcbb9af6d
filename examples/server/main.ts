// [DATABASE_URL=postgres://…] [PORT=8080] npx tsx examples/server/main.ts [SQLITE_FILE]
import { startBackEnd } from './app.js';
import { chooseUpstream } from './model.js';
import { openShop } from './shop.js';

const upstream = await chooseUpstream();
const shop = await openShop({ url: process.env.DATABASE_URL, path: process.argv[2] ?? 'runs.db' });
const { url } = await startBackEnd(upstream.options, shop, Number(process.env.PORT ?? 0));

const ticket = `${url}/tickets/alice/1`;
console.log(`${upstream.label}. Listening on ${url}

  curl -N ${ticket}/events -H 'Authorization: Bearer alice'
  curl ${ticket}/messages -H 'Authorization: Bearer alice' -d '{"text":"Refund order 1042."}'
  curl ${ticket}/answers -H 'Authorization: Bearer sam' -d '[{"id":"REQUEST_ID","ok":true,"args":{"order":"1042","cents":1200}}]'`);
