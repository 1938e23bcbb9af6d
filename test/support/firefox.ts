import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { tempFolder } from './temp.js';

/** A page must need no network, and Firefox has no business there either. */
const QUIET = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
};

/** Opens a page in real Firefox, with a fresh profile, and drives it by WebDriver BiDi. Playwright needs a patched one. */
export async function openInFirefox(executablePath, url) {
  const profile = tempFolder();
  const prefs = Object.entries(QUIET).map(([name, value]) => `user_pref("${name}", ${value});\n`);
  writeFileSync(join(profile, 'user.js'), prefs.join(''));
  const args = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0'];
  const firefox = spawn(executablePath, args, {
    env: { ...process.env, HOME: profile },
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  });
  const exited = once(firefox, 'exit');
  onTestFinished(async () => {
    // Its whole group, so that nothing writes to the profile while that is removed.
    if (firefox.exitCode === null) process.kill(-Number(firefox.pid), 'SIGKILL');
    await exited;
  });

  let log = '';
  const address = await new Promise<string>((resolve, reject) => {
    firefox.stderr.on('data', (data) => {
      log += data;
      const [, found] = /listening on (ws:\S+)\s/.exec(log) ?? [];
      if (found) resolve(found);
    });
    exited.then(() => reject(new Error(`Firefox ended before it listened:\n${log}`)), reject);
  });
  const socket = new WebSocket(`${address}/session`);
  await once(socket, 'open');
  socket.on('error', () => {});
  const errors = [];
  socket.on('message', (data: Buffer) => {
    const { method, params } = JSON.parse(data.toString());
    if (method === 'log.entryAdded' && params.level === 'error') errors.push(params.text);
  });

  let count = 0;
  const send = async (method, params) => {
    const id = ++count;
    const messages = on(socket, 'message');
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [data] of messages) {
      const answer = JSON.parse(data.toString());
      if (answer.id !== id) continue;
      if (answer.type === 'error') throw new Error(`${method}: ${answer.message}`);
      return answer.result;
    }
  };
  await send('session.new', { capabilities: {} });
  await send('session.subscribe', { events: ['log.entryAdded'] });
  const { context } = await send('browsingContext.create', { type: 'tab' });
  await send('browsingContext.navigate', { context, url, wait: 'complete' });

  return {
    /** What the page has logged or thrown. */
    errors,
    /** The value of an expression, if that is a string, a number or a boolean. */
    evaluate: async (expression) => {
      const answer = await send('script.evaluate', { expression, target: { context }, awaitPromise: false });
      if (answer.type === 'exception') throw new Error(answer.exceptionDetails.text);
      return answer.result.value;
    },
  };
}
