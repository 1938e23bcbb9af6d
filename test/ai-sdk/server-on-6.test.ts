// Elsewhere the server has AI SDK 7. The model is scripted.
import { jsonSchema, tool } from 'ai-6';
import { fromTools } from 'loopchart/ai-sdk';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { answer, gist, serve } from './chat.js';

vi.mock('ai', () => import('ai-6'));

it('sends only what AI SDK 6 can read, when that is what is installed', async () => {
  const ship = tool({ inputSchema: jsonSchema({ type: 'object' }), needsApproval: true, execute: () => 'Shipped' });
  const { page, stored } = await serve([reply.call('ship', {}), reply.text('Done')], {
    version: 6,
    handling: { clientVersion: undefined },
    tools: fromTools({ ship }),
  });
  const chat = await page();
  await chat.sendMessage({ text: 'go' });
  await answer(chat, true);
  expect(gist(chat.lastMessage)).toEqual([
    'state done',
    'ship output-available',
    'Done',
    'verdict true',
    'outcome done',
  ]);
  expect((await stored()).map(gist)).toEqual(chat.messages.map(gist));
});
