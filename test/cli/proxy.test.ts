import { connect } from 'node:net';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { serve } from '../providers/server.js';
import { installCommand } from './build.js';
import { project } from './command.js';

const { main } = await installCommand();

/** A proxy on loopback, which leads every tunnel to one port there, or else refuses it. */
async function proxyTo(port) {
  const { server, origin } = await serve();
  const tunnels = [];
  server.on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.on('error', () => {});
    if (!port) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  return { origin, tunnels };
}

it('reaches a server through HTTP_PROXY', async () => {
  const { run, baseUrl } = await project(main, [reply.text('Here.')]);
  const { origin, tunnels } = await proxyTo(Number(new URL(baseUrl).port));
  const env = { http_proxy: origin.replace('http://', ''), OPENAI_BASE_URL: 'http://model.invalid/v1' };
  expect(await run(['run', 'Hi'], { env })).toMatchObject({ code: 0, stdout: 'Here.\n' });
  expect(tunnels).toEqual(['model.invalid:80']);
});

it('asks HTTPS_PROXY for a tunnel, and reports its refusal', async () => {
  const { run } = await project(main);
  const { origin, tunnels } = await proxyTo();
  const { stderr } = await run(['run', 'Hi'], {
    env: { HTTPS_PROXY: origin, OPENAI_BASE_URL: 'https://model.invalid/v1' },
  });
  expect(tunnels).toContain('model.invalid:443');
  expect(stderr).toMatch(/Proxy.*403/);
});

it('goes straight to this machine, and tells of a proxy that it cannot use without showing it', async () => {
  const { run } = await project(main, [reply.text('Here.')]);
  const { origin, tunnels } = await proxyTo();
  const env = { HTTP_PROXY: origin, HTTPS_PROXY: 'socks5://me:hunter2@proxy.invalid' };
  const { stdout, stderr } = await run(['run', 'Hi'], { env });
  expect({ stdout, tunnels }).toEqual({ stdout: 'Here.\n', tunnels: [] });
  expect(stderr).toContain('HTTPS_PROXY is not the URL of an http or https proxy');
  expect(stderr).not.toContain('hunter2');
});
