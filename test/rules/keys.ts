// The compiler checks this file; nothing runs it.
import { defineTool, rule } from 'loopchart';
import { z } from 'zod';

const tool = { description: '', run: () => '' };
const find = defineTool({ ...tool, name: 'find', inputSchema: z.object({ orderId: z.string() }) });
const pay = defineTool({ ...tool, name: 'pay', inputSchema: z.object({ orderId: z.string(), cents: z.number() }) });
const untyped = defineTool({ ...tool, name: 'untyped', inputSchema: { type: 'object' } });

rule.requires(pay, { after: find, key: 'orderId' });
rule.requires(pay, { after: 'find', key: 'cents' });
rule.atMost(['pay', untyped], 1, { key: 'anything' });
// @ts-expect-error: only one of the tools has it.
rule.requires(pay, { after: find, key: 'cents' });
// @ts-expect-error: only one of the tools has it.
rule.atMost([pay, find], 1, { key: 'cents' });
// @ts-expect-error: it is misspelt.
rule.atMost(pay, 1, { key: 'orderID' });
