import { pending, todowrite } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, test } from 'vitest';
import { viewOf } from '../../src/transcript/view.js';
import { toolOutputs } from '../support/loop.js';
import { pageOf, readPage, reads, runJob, SOUL, TASK } from './job.js';
import { namesItsSize, namesNoSize, STYLES } from './server.js';

describe.each(STYLES)('in the style %s', (style) => {
  test('hides old results, and makes no summary while that is enough', async () => {
    const { outcome, model, compactions, last } = await runJob({ options: { style } });
    expect(outcome.status).toBe('done');
    expect(model.calls.map(({ kind }) => kind)).toEqual(Array(13).fill('turn'));
    expect(compactions.length).toBeGreaterThan(0);
    expect(last).not.toContain('page 0 begins');
    expect(last).toContain(pageOf(11, 2000));
    expect(toolOutputs(outcome.result.messages)).toEqual([...Array(12).keys()].map((page) => pageOf(page, 2000)));
  });

  test('extends each request from the one before, between two compactions', async () => {
    const { outcome, model, compactions } = await runJob({ turns: 80, chars: 600, options: { style } });
    const turns = model.of('turn');
    const changed = [...turns.keys()].filter((at) => at > 0 && !turns[at].prompt.startsWith(turns[at - 1].prompt));
    expect(outcome.status).toBe('done');
    expect(model.of('summary').length).toBeGreaterThan(1);
    expect(model.of('refused')).toEqual([]);
    expect(changed).toEqual(compactions.map(({ turn }) => turn));
    expect(changed.length).toBeLessThan(80 / 5);
  });
});

test('keeps the system prompt, the task, the latest message, open todos and the last failed verdict', async () => {
  const todo = (id, completed) => ({ id, text: `chore ${id}`, completed });
  const script = {
    0: reply.call('todowrite', { todos: [todo('a', false), todo('b', false), todo('c', false)] }),
    1: reply.call('todowrite', { todos: [todo('a', true), todo('b', false)] }),
    2: reply.text('Done?'),
    3: reply.text('Done now?'),
  };
  const verdicts = [{ ok: false, reason: 'first objection' }, { ok: false, reason: 'second objection' }, { ok: true }];
  const { outcome, model, last } = await runJob({
    turn: (index) => script[index] ?? reads(90)(index),
    tools: [todowrite],
    spec: { completion: { verify: () => verdicts.shift(), maxAttempts: 3 } },
    onEvent: (event, loop) => {
      if (event.type === 'toolCall' && [6, 9].includes(event.turn)) loop.steer(`Remark ${event.turn}.`);
    },
  });
  expect(outcome.status).toBe('done');
  expect(model.of('summary').length).toBeGreaterThan(2);
  for (const text of [SOUL, TASK, 'Remark 9.', 'chore b', 'chore c', 'second objection']) expect(last).toContain(text);
  for (const text of ['Remark 6.', 'chore a', 'first objection']) expect(last).not.toContain(text);
});

describe('a hidden result', () => {
  async function firstResult(config) {
    const { model } = await runJob(config);
    return toolOutputs(model.calls.at(-1).body.messages)[0];
  }

  test('still says that its call was denied', async () => {
    const guardrails = [({ args }) => (args.page === 0 ? `page 0 is private${', really'.repeat(100)}` : 'allow')];
    expect(await firstResult({ spec: { guardrails } })).toMatch(/hidden.*\n.*denied: page 0 is private.{0,100}$/);
  });

  test('still says that a person changed the arguments', async () => {
    const hooks = { beforeTool: ({ turn }) => (turn === 0 ? pending({ kind: 'check', prompt: 'This?' }) : undefined) };
    const options = { waitFor: () => ({ ok: true, args: { page: 99 } }) };
    expect(await firstResult({ spec: { hooks }, options })).toMatch(/hidden.*\n.*changed.*\{"page":99\}$/);
  });
});

test('never parts one of several calls from its result', async () => {
  const calls = (index) => [...Array(1 + (index % 4)).keys()].map((page) => ({ name: 'read', args: { page } }));
  const turn = (index) => (index < 60 ? reply.calls(calls(index), { text: 'Next.' }) : reply.text('All read.'));
  const { outcome, model } = await runJob({ turn, chars: 900 });
  expect(outcome.status).toBe('done');
  expect(model.of('summary').length).toBeGreaterThan(2);
});

describe('a message that is larger than the window', () => {
  test('is cut in the middle, with a note, if it is a result', async () => {
    const { outcome, model, last } = await runJob({ turns: 1, chars: 120_000 });
    expect(model.calls.map(({ kind }) => kind)).toEqual(['turn', 'turn']);
    expect(last).toMatch(/page 0 begins.{2000,}\[\d+ characters were cut here.{2000,}page 0 ends/);
    expect(toolOutputs(outcome.result.messages)).toEqual([pageOf(0, 120_000)]);
  });

  test('leaves a small result beside it whole', async () => {
    const both = reply.calls([0, 1].map((page) => ({ name: 'read', args: { page } })));
    const turn = (index) => (index === 0 ? both : reply.text('Read.'));
    const { last } = await runJob({ turn, page: (page) => pageOf(page, page === 0 ? 60_000 : 1200) });
    expect(last).toContain(pageOf(1, 1200));
  });

  test.each(STYLES)("is cut inside its JSON if it is a call's arguments (%s)", async (style) => {
    const turn = (index) =>
      index === 0 ? reply.call('read', { page: 0, notes: '"😀"'.repeat(9000) }) : reply.text('Ok.');
    const { outcome, last } = await runJob({ turn, options: { style } });
    expect(outcome.status).toBe('done');
    expect(last).toContain('characters were cut here');
    expect(last).not.toMatch(/\\ud[89a-f]/);
  });

  test('is cut if it is a failed verdict', async () => {
    const verdicts = [{ ok: false, reason: pageOf(7, 60_000) }, { ok: true }];
    const completion = { verify: () => verdicts.shift(), maxAttempts: 2 };
    const { outcome, last } = await runJob({ turns: 0, spec: { completion } });
    expect(outcome.status).toBe('done');
    expect(last).toMatch(/page 7 begins.*were cut here.*page 7 ends/);
  });

  test('stops the run, which says so, if it is the prompt', async () => {
    const { outcome, model } = await runJob({ prompt: pageOf(0, 60_000) });
    expect(outcome).toMatchObject({ status: 'error', cause: 'model', error: { code: 'context_overflow' } });
    expect(outcome.stoppedBy).toContain('nothing more can be left out');
    expect(model.calls).toHaveLength(1);
  });
});

describe('with no windowTokens', () => {
  const options = { compaction: true };

  test('learns the size from the first refusal', async () => {
    const { outcome, model, compactions } = await runJob({ turns: 60, options });
    expect(outcome.status).toBe('done');
    expect(model.of('refused')).toHaveLength(1);
    expect(compactions.at(-1).tokens.window).toBe(4000);
  });

  test('goes by the size of what was refused, if the error names none', async () => {
    const { outcome, model, compactions } = await runJob({ turns: 60, options, words: namesNoSize });
    expect(outcome.status).toBe('done');
    expect(model.of('refused')).toHaveLength(1);
    expect(compactions.at(-1).tokens.window).toBeGreaterThan(3500);
  });

  test('closes in on the size after a huge result', async () => {
    const { outcome, model } = await runJob({ turns: 3, chars: 1_200_000, options, words: namesNoSize });
    expect(outcome.status).toBe('done');
    expect(model.of('refused').length).toBeLessThan(14);
  });

  test.each([namesItsSize, namesNoSize])('stops if the server refuses whatever it is sent (%#)', async (words) => {
    const turn = (index) => (index < 4 ? readPage(index) : reply.httpError(400, words(5000, 4000)));
    const { outcome, model } = await runJob({ turn, options });
    expect(outcome).toMatchObject({ status: 'error', error: { code: 'context_overflow' } });
    expect(model.calls.length).toBeLessThan(16);
  });
});

test('believes the server over a windowTokens that is too large', async () => {
  const { outcome, model } = await runJob({ turns: 30, options: { compaction: { windowTokens: 100_000 } } });
  expect(outcome.status).toBe('done');
  expect(model.of('refused')).toHaveLength(1);
});

test("follows the server's count for text that takes more tokens than most", async () => {
  const { outcome, model } = await runJob({ turns: 60, chars: 600, charsPerToken: 1.6 });
  expect(outcome.status).toBe('done');
  expect(model.of('refused')).toEqual([]);
});

describe('images', () => {
  const image = { type: 'image', mimeType: 'image/png', data: 'A'.repeat(400_000) };
  const shown = {
    role: 'user',
    content: [{ type: 'image_url', image_url: { url: `data:image/png;base64,${image.data}` } }],
  };

  test('do not count by their bytes', async () => {
    const { outcome, compactions } = await runJob({ turns: 1, prompt: [{ type: 'text', text: TASK }, image] });
    expect(outcome.status).toBe('done');
    expect(compactions).toEqual([]);
  });

  test("are hidden when they are old, though never the task's", async () => {
    const history = [1, 2, 3, 4].flatMap(() => [shown, { role: 'assistant', content: 'Seen.' }]);
    const { outcome, model } = await runJob({ turns: 0, history, prompt: [{ type: 'text', text: TASK }, image] });
    const [{ prompt }] = model.calls;
    expect(outcome.status).toBe('done');
    expect(prompt.match(/An attachment is hidden/g)).toHaveLength(4);
    expect(prompt.match(/data:image/g)).toHaveLength(1);
  });
});

test('tells enough in its events to work out what the model saw at each turn', async () => {
  const { outcome, model, compactions } = await runJob({ turns: 50 });
  for (const [turn, { body }] of model.of('turn').entries()) {
    const compaction = compactions.findLast((event) => event.turn <= turn)?.view;
    expect(viewOf({ messages: outcome.result.messages.slice(0, 2 + 2 * turn), compaction })).toEqual(body.messages);
  }
  expect(compactions.filter(({ summarized }) => summarized)).toHaveLength(model.of('summary').length);
  expect(compactions.every(({ tokens }) => tokens.after < tokens.before)).toBe(true);
});
