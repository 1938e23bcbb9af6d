import { agent, allOf, createToolkit, defineTool, pending, rule } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { createMachine } from 'xstate';
import { z } from 'zod';

const price = { input: 100, output: 0 };
const signOff = (kind) => () => pending({ kind, prompt: 'Are the books right?' });

/** It reads, waits, tries to finish too soon, pays, and finishes. */
function nextReply({ body: { messages } }) {
  const latest = messages.findLast(({ tool_calls }) => tool_calls)?.tool_calls[0].function.name;
  const isReminded = messages.some(({ content }) => /pay before done/.test(content));
  const usage = { promptTokens: Math.ceil(JSON.stringify(messages).length / 4), completionTokens: 10 };
  const name = latest ? { read: 'wait', wait: isReminded && 'pay' }[latest] : 'read';
  return { ...(name ? reply.call(name, {}) : reply.text('{"paid":5}')), usage };
}

/** The scripted agent of `v2-features.json`. Its own model is down, so a fallback answers. */
export async function bookkeeper(store?) {
  const [own, spare] = [scriptedModel(() => reply.httpError(503, 'Down.')), scriptedModel(nextReply)];
  const started = [];
  const noting = (name, run, fields?) =>
    defineTool({ name, description: name, run: () => (started.push(name), run()), ...fields });
  const parts = [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }];
  const extraTools = [
    noting('read', () => ({ output: 'entry '.repeat(500), parts }), { idempotent: true }),
    noting('wait', () => 'waited', { idempotent: true }),
    noting('pay', () => 'paid'),
  ];
  const phases = createMachine({
    id: 'phases',
    initial: 'reading',
    states: { reading: { on: { read: 'settling' } }, settling: { meta: { instructions: 'Settle the books.' } } },
  });
  const keeper = agent('bookkeeper', {
    soul: 'Keep the books.',
    budget: { maxCost: 5 },
    rules: [phases, rule.beforeDone('pay')],
    output: z.object({ paid: z.number() }),
    completion: { verify: allOf(signOff('clerk'), signOff('auditor')), maxAttempts: 3 },
  });
  const options = {
    ...own.options,
    store,
    retries: 0,
    fallbacks: [{ model: 'spare', baseUrl: 'http://spare.invalid/v1', apiKey: 'none', fetch: spare.options.fetch }],
    prices: { scripted: price, spare: price },
    compaction: { windowTokens: 4000, summarize: () => 'The old ledgers.' },
  };
  return { started, spare, loop: keeper.loop(options, await createToolkit({ builtins: false, extraTools })) };
}
