import { fileURLToPath } from 'node:url';
import { getRequestListener } from '@hono/node-server';
import type { Provider } from 'loopchart';
import { createServer } from 'vite';
import { supportHandler } from './handler.js';

const near = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Serves the page, and the chat's handler at the path where `useChat` looks for it. */
export async function startSite(provider: Provider, port = 5173): Promise<{ url: string; close: () => Promise<void> }> {
  const listener = getRequestListener(await supportHandler(provider), { overrideGlobalObjects: false });
  const vite = await createServer({
    root: near('.'),
    configFile: false,
    cacheDir: near('../../node_modules/.vite/use-chat-example'),
    logLevel: 'warn',
    server: { host: '127.0.0.1', port, cors: false },
    plugins: [
      {
        name: 'chat',
        configureServer: ({ middlewares }) =>
          void middlewares.use('/api/chat', (...[request, response]) => void listener(request, response)),
      },
    ],
  });
  await vite.listen();
  return { url: vite.resolvedUrls?.local[0] as string, close: () => vite.close() };
}
