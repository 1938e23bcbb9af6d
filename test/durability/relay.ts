import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** The network between a store and the tests' PostgreSQL, which a test can break. `url` leads through it. */
export async function relayTo(databaseUrl) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set();
  let loss;
  const server = createServer((near) => {
    const far = connect(target);
    let afterLoss;
    for (const socket of [near, far]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => [near, far].forEach((each) => each.destroy()));
    }
    near.on('data', (bytes) => {
      if (loss && bytes.includes(loss.text)) [afterLoss, loss] = [loss.after, undefined];
      far.write(bytes);
    });
    far.on('data', (bytes) => {
      if (!afterLoss) near.write(bytes);
      // The server sends ReadyForQuery once it has committed.
      else if (bytes.includes('Z\0\0\0\x05I')) void Promise.resolve(afterLoss()).then(() => near.destroy());
    });
  });
  const up = (port) => once(server.listen(port, '127.0.0.1'), 'listening');
  const down = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  await up(0);
  const { port } = server.address();
  url.host = `127.0.0.1:${port}`;
  onTestFinished(down);
  return {
    url: url.href,
    down,
    up: () => up(port),
    /** The next statement that holds the text is committed, `after` is called, and the connection breaks. */
    loseReplyTo: (text, after) => void (loss = { text, after }),
  };
}
