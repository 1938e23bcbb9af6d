import { agent, createToolkit } from 'loopchart';
import { expect, it } from 'vitest';
import { tool } from '../support/loop.js';

const NO_TOOLS =
  "Function tools are not supported in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
const THOUGHT = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'SEALED' };
const CALL = { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'look', arguments: '{}' };
const ANSWER = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'ok' }] };
const toolkit = await createToolkit({ builtins: false, extraTools: [tool('look', () => 'seen')] });
let servers = 0;

/** A scripted server of its own, which refuses Chat Completions. */
function server({ message = NO_TOOLS, status = 400, responsesStatus = 200 } = {}) {
  const baseUrl = `http://scripted-${++servers}.invalid/v1`;
  const paths = [];
  const bodies = [];
  async function fetch(url, init) {
    const body = JSON.parse(init.body);
    paths.push(url.split('/').at(-1));
    bodies.push(body);
    if (body.messages) return Response.json({ error: { message } }, { status });
    if (responsesStatus !== 200) return new Response('No such path', { status: responsesStatus });
    return Response.json({ status: 'completed', output: body.input.length === 1 ? [THOUGHT, CALL] : [ANSWER] });
  }
  const run = (options, prompt = 'go', more) =>
    agent('a')
      .loop({ model: 'm', baseUrl, fetch, retries: 0, ...options }, toolkit)
      .run(prompt, more);
  return { baseUrl, paths, bodies, run };
}

it.each([
  [NO_TOOLS, 400],
  ['Tools are not supported here. Please use /v1/responses instead.', 400],
  ['This model is only supported in v1/responses and not in v1/chat/completions.', 404],
])('goes on over Responses after "%s"', async (message, status) => {
  const { run, paths } = server({ message, status });
  expect(await run()).toMatchObject({ status: 'done', text: 'ok' });
  expect(paths).toEqual(['completions', 'responses', 'responses']);
});

it('remembers the switch for that server and model alone', async () => {
  const [first, second] = [server(), server()];
  await first.run();
  first.paths.length = 0;
  await first.run();
  await first.run({ model: 'other' });
  await second.run();
  expect(first.paths.slice(0, 3)).toEqual(['responses', 'responses', 'completions']);
  expect(second.paths[0]).toBe('completions');
});

it('signs native data as that of Responses, and sends it back there alone', async () => {
  const { run, bodies, baseUrl } = server();
  const history = (await run({ style: 'responses' })).result.messages;
  await run({}, 'more', { history });
  const switched = await run();
  expect(bodies.map((body) => JSON.stringify(body).includes('SEALED'))).toEqual([
    false,
    true,
    false,
    true,
    false,
    true,
  ]);
  expect(switched.result.messages[1].native.origin).toBe(`responses ${baseUrl} m`);
});

it('carries over the parameters that have an exact equal', async () => {
  const { run, bodies } = server();
  const tool_choice = { type: 'function', function: { name: 'look' } };
  await run({ requestParams: { temperature: 1, reasoning_effort: 'low', max_completion_tokens: 99, tool_choice } });
  expect(bodies[1]).toMatchObject({
    temperature: 1,
    reasoning: { effort: 'low' },
    max_output_tokens: 99,
    tool_choice: { type: 'function', name: 'look' },
  });
  expect(JSON.stringify(bodies[1])).not.toMatch(/reasoning_effort|max_completion_tokens/);
});

it.each([
  [{ style: 'openai' }, 'go', "Set style to 'responses', or leave style out"],
  [{ requestParams: { seed: 1, stop: ['.'] } }, 'go', 'write requestParams.seed, requestParams.stop as'],
  [{}, [{ type: 'audio', mimeType: 'audio/wav', data: 'YQ==' }], 'cannot carry audio'],
])('names the fix with %j and %j, though another loop has switched', async (options, prompt, advice) => {
  const { run, paths } = server();
  await run();
  paths.length = 0;
  expect((await run(options, prompt)).error).toMatchObject({ status: 400, message: expect.stringContaining(advice) });
  expect(paths).toEqual(['completions']);
});

it('gives both errors, and remembers nothing, where there is no Responses', async () => {
  const { run, paths } = server({ responsesStatus: 404 });
  await run();
  expect((await run()).error.message).toMatch(/Function tools.*tried too: 404 No such path/);
  expect(paths).toEqual(['completions', 'responses', 'completions', 'responses']);
});

it('stays on Chat Completions after any other refusal', async () => {
  const { run, paths } = server({ message: 'Unknown parameter.' });
  expect((await run()).error.message).toBe('400 Unknown parameter.');
  expect(paths).toEqual(['completions']);
});
