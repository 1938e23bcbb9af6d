import { agent, createToolkit, defineTool, rule } from '../../dist/index.js';
import { prove } from '../../dist/testing/index.js';
import { cpuMs } from '../meters.js';

const TOOLS = 'find refund note edit test deploy review merge browse send pay close lint tag search'.split(' ');

/** The CPU time to prove three claims of ten rules over fifteen tools, with two sample orders. */
export async function measure() {
  const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
  const extraTools = TOOLS.map((name) => defineTool({ name, description: name, inputSchema, run: () => 'ok' }));
  const toolkit = await createToolkit({ builtins: false, extraTools });
  const rules = [
    rule.requires('refund', { after: 'find', key: 'id' }),
    rule.atMost('refund', 1, { key: 'id' }),
    rule.requires('deploy', { after: 'test', resetBy: 'edit' }),
    rule.requires('merge', { after: 'review', resetBy: 'edit' }),
    rule.requires('tag', { after: 'merge' }),
    rule.never('send', { after: 'browse' }),
    rule.never(['pay', 'refund'], { after: 'close' }),
    rule.atMost('pay', 3),
    rule.beforeDone('lint', { after: 'edit' }),
    rule.beforeDone('note', { after: ['refund', 'pay'] }),
  ];
  const claims = [
    rule.requires('tag', { after: 'review' }),
    rule.atMost('refund', 2),
    rule.requires('deploy', { after: 'test', resetBy: 'edit' }),
  ];
  const calls = ['find', 'refund'].flatMap((name) => ['a', 'b'].map((id) => ({ name, args: { id } })));
  let proof;
  const ms = await cpuMs(async () => {
    proof = await prove({ agent: agent('clerk', { rules }), toolkit, calls, claims });
  });
  return { ms, states: proof.states };
}
