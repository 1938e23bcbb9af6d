import { defineTool } from 'loopchart';
import { z } from 'zod';

export const replace = defineTool({
  name: 'replace',
  description: 'Sends a replacement for an order.',
  inputSchema: z.object({ order: z.string() }),
  needsApproval: ({ order }) => ({ prompt: `Send a replacement for order ${order}?` }),
  run: ({ order }) => `Sent a replacement for order ${order}.`,
});
