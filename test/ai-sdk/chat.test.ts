// The real client of each AI SDK reads the handler's responses. The model is scripted.
import { agent, memoryStore, pending, rule } from 'loopchart';
import { reply } from 'loopchart/testing';
import { describe, expect, it } from 'vitest';
import { deferred, fails, never, tool } from '../support/loop.js';
import { API, answer, gist, serve, until } from './chat.js';

const refund = (cents = 5) => ({ name: 'refund', args: { cents } });
const DONE = ['verdict true', 'outcome done'];
const json = (value) => JSON.parse(JSON.stringify(value));

/** A model that writes `first`, and `second` once the gate opens. */
function slowly(first, gate, second) {
  const provider = {
    name: 'scripted',
    async complete(_, { onDelta }) {
      onDelta({ type: 'reasoning', text: 'Hm' });
      onDelta({ type: 'text', text: first });
      await gate;
      onDelta({ type: 'text', text: second });
      return { message: { role: 'assistant', content: first + second } };
    },
  };
  return { provider, baseUrl: undefined, fetch: undefined };
}

describe.each([7, 6])('a page on AI SDK %i', (version) => {
  async function open(script, config = {}) {
    const served = await serve(script, { version, ...config });
    return { ...served, chat: await served.page() };
  }
  async function ask(script, config?) {
    const opened = await open(script, config);
    await opened.chat.sendMessage({ text: 'go' });
    return opened;
  }

  it('gets text and calls, and the same messages after a reload', async () => {
    const script = [reply.calls([{ name: 'look' }, { name: 'nope' }], { text: 'Looking.' }), reply.text('Here it is.')];
    const { chat, stored } = await ask([...script, reply.text('Bye.')]);
    expect(gist(chat.lastMessage)).toEqual([
      'state done',
      'Looking.',
      'look output-available',
      'nope output-error',
      'Here it is.',
      ...DONE,
    ]);
    await chat.sendMessage({ text: 'Thanks' });
    expect([chat.status, chat.messages.length]).toEqual(['ready', 4]);
    expect(await stored()).toEqual(json(chat.messages));
  });

  it('gets a denial, and its reason', async () => {
    const { chat, refunded } = await ask([reply.calls([refund()]), reply.text('No.')], {
      spec: { guardrails: [() => 'too much'] },
    });
    expect(gist(chat.lastMessage)).toEqual(['state done', 'refund output-denied', 'denial too much', 'No.', ...DONE]);
    expect(refunded).toEqual([]);
  });

  it.each([
    [true, 'output-available', 2],
    [false, 'output-denied', 0],
  ])('answers two approvals with %s, after a reload', async (approved, state, refunds) => {
    const { page, refunded, model, stored } = await ask([reply.calls([refund(1), refund(2)]), reply.text('So.')]);
    const chat = await page();
    expect(gist(chat.lastMessage)).toEqual(['state pending', 'refund approval-requested', 'refund approval-requested']);
    await answer(chat, approved, 'Because');
    expect(gist(chat.lastMessage)).toEqual(['state done', `refund ${state}`, `refund ${state}`, 'So.', ...DONE]);
    expect([refunded.length, JSON.stringify(model.requests[1].body).includes('Because')]).toEqual([refunds, !approved]);
    expect((await stored()).map(gist)).toEqual(chat.messages.map(gist));
  });

  it('answers a second approval in the same reply', async () => {
    const { chat, refunded } = await ask([reply.calls([refund(1)]), reply.calls([refund(2)]), reply.text('Both.')]);
    await answer(chat, true);
    await answer(chat, true);
    expect([refunded, chat.messages.length]).toEqual([[{ cents: 1 }, { cents: 2 }], 2]);
    expect(chat.lastMessage.parts.find(({ type }) => type === 'tool-refund').output).toEqual({ refunds: 1 });
  });

  it("answers a verifier's sign-off", async () => {
    const verify = (_, { answer }) => (answer ? { ok: true } : pending({ kind: 'signOff', prompt: 'Send it?' }));
    const { chat } = await ask([reply.text('Draft')], { spec: { completion: { verify, maxAttempts: 1 } } });
    expect(chat.lastMessage.parts.find(({ type }) => type === 'data-request').data.prompt).toBe('Send it?');
    await answer(chat, true);
    expect(gist(chat.lastMessage)).toEqual(['state done', 'Draft', 'finalReply output-available', ...DONE]);
  });

  it("answers a member's approval, while the lead's call waits", async () => {
    const task = reply.call('task', { agent: 'clerk', prompt: 'Refund' });
    const spec = { team: [agent('clerk', { does: 'Refunds.' })] };
    const { chat, refunded } = await ask([task, reply.calls([refund()]), reply.text('Did'), reply.text('Done')], {
      spec,
    });
    await answer(chat, true);
    expect(gist(chat.lastMessage)).toEqual([
      'state done',
      'task output-available',
      'refund output-available',
      'Done',
      ...DONE,
    ]);
    expect(refunded).toHaveLength(1);
  });

  it('answers an approval that another call waits behind', async () => {
    const spec = { rules: [rule.atMost('refund', 1)] };
    const { chat, refunded } = await ask([reply.calls([refund(1), refund(2)]), reply.text('One.')], { spec });
    await answer(chat, true);
    expect([refunded, gist(chat.lastMessage)[0]]).toEqual([[{ cents: 1 }], 'state done']);
    expect(gist(chat.lastMessage).slice(1, 3)).toEqual(['refund output-available', 'refund output-denied']);
  });

  it('may send a message in place of an answer', async () => {
    const { chat, refunded, stored } = await ask([reply.calls([refund()]), reply.text('As you like.')]);
    await chat.sendMessage({ text: 'Never mind' });
    expect([chat.status, refunded]).toEqual(['ready', []]);
    expect((await stored()).map(gist)).toEqual([
      ['go'],
      ['state continued', 'refund output-denied'],
      ['Never mind'],
      gist(chat.lastMessage),
    ]);
    expect(gist(chat.lastMessage)).toEqual(['state done', 'As you like.', ...DONE]);
  });

  it('is told of text that is void', async () => {
    const body = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'A false start that is long' } }] })}\n\n`;
    const broken = reply.raw(() => new Response(body, { headers: { 'content-type': 'text/event-stream' } }));
    const { chat, stored } = await ask([reply.call('look', {}), broken, reply.text('Whole')]);
    const clean = ['state done', 'look output-available', 'Whole', ...DONE];
    expect(gist(chat.lastMessage)).toEqual(
      version === 7 ? clean : clean.toSpliced(2, 0, 'A false start that is long', 'discard'),
    );
    expect(gist((await stored())[1])).toEqual(clean);
  });

  it('gets each verdict, and an error if the last one failed', async () => {
    const { chat } = await ask([reply.text('One'), reply.text('Two')], {
      spec: { completion: { verify: fails, maxAttempts: 2 } },
    });
    expect(gist(chat.lastMessage)).toEqual([
      'state incomplete',
      'One',
      'verdict false',
      'Two',
      'verdict false',
      'outcome incomplete',
    ]);
    expect(chat.lastMessage.parts.at(-1).data).toMatchObject({ cause: 'completion', stoppedBy: chat.error.message });
    expect(chat.status).toBe('error');
  });

  it('never gets rejected text under holdText', async () => {
    const completion = { verify: ({ text }) => ({ ok: text === 'Right' }), maxAttempts: 2 };
    const { chat } = await ask([reply.text('Wrong'), reply.text('Right')], {
      spec: { completion },
      options: { holdText: true },
    });
    expect(gist(chat.lastMessage)).toEqual(['state done', 'verdict false', 'verdict true', 'Right', 'outcome done']);
  });

  const failing = () => {
    const store = memoryStore();
    return {
      ...store,
      append: (entry) => (entry.seq > 1 ? Promise.reject(new Error('Disk full')) : store.append(entry)),
    };
  };
  it.each([
    ['model', [reply.httpError(401, 'No')], {}],
    ['maxTurns', [reply.call('look', {})], { options: { maxTurns: 1 } }],
    ['contentFilter', [reply.filtered('Half')], {}],
    ['inputDenied', [], { spec: { inputGuardrails: [() => 'rude'] } }],
    ['store', [], { options: { store: failing() } }],
  ])('ends in an error for the cause %s', async (cause, script, config) => {
    const { chat } = await ask(script, { ...config, handling: { onError() {} } });
    expect([chat.status, chat.lastMessage.parts.at(-1).data.cause]).toEqual(['error', cause]);
  });

  it('leaves the run going when it drops the connection, and re-attaches', async () => {
    const gate = deferred();
    const { chat, page } = await open([], {
      options: slowly('The first half, which is long, ', gate.promise, 'and the rest.'),
    });
    void chat.sendMessage({ text: 'go' });
    await until(() => gist(chat.lastMessage ?? { parts: [] }).length === 3);
    await chat.stop();

    const reloaded = await page();
    expect(reloaded.messages.map(gist)).toEqual([['go']]);
    const resumed = reloaded.resumeStream();
    await until(() => gist(reloaded.lastMessage).length === 3);
    gate.resolve();
    await resumed;
    expect(reloaded.messages.map(gist)).toEqual([
      ['go'],
      ['state done', '(Hm)', 'The first half, which is long, and the rest.', ...DONE],
    ]);
  });

  it('re-attaches past an approval that it has given', async () => {
    const gate = deferred();
    const ship = tool('ship', () => gate.promise, { needsApproval: true });
    const { chat, page } = await ask([reply.call('ship', {}), reply.text('Shipped')], { tools: [ship] });
    const answered = answer(chat, true);
    await until(async () => (await page()).messages.length === 1);
    const reloaded = await page();
    const resumed = reloaded.resumeStream();
    await until(() =>
      /state running,ship (approval-responded|input-available)/.test(gist(reloaded.lastMessage).join()),
    );
    gate.resolve('ok');
    await Promise.all([resumed, answered]);
    expect(reloaded.messages.map(gist)).toEqual(chat.messages.map(gist));
    expect(gist(chat.lastMessage)).toEqual(['state done', 'ship output-available', 'Shipped', ...DONE]);
  });

  it('stops the run with a DELETE', async () => {
    const { chat, fetch } = await open([reply.call('wait', {})], { tools: [tool('wait', never)] });
    const sent = chat.sendMessage({ text: 'go' });
    await until(() => chat.lastMessage?.parts.some(({ type }) => type === 'tool-wait'));
    expect((await fetch(`${API}/c/stream`, { method: 'DELETE' })).status).toBe(204);
    await sent;
    expect(gist(chat.lastMessage)).toEqual(['state incomplete', 'wait output-error', 'outcome incomplete']);
    expect([chat.status, chat.lastMessage.parts.at(-1).data.cause]).toEqual(['error', 'cancelled']);
  });

  it("waits its turn behind another page's message", async () => {
    const gate = deferred();
    const script = [reply.call('wait', {}), reply.text('First'), reply.text('Second')];
    const { chat, threadOf } = await open(script, { tools: [tool('wait', () => gate.promise)] });
    const first = threadOf().send('one');
    await until(async () => (await threadOf().messages()).length === 2);
    const second = chat.sendMessage({ text: 'two' });
    await until(async () => (await threadOf().state()).queued.length === 1);
    gate.resolve('ok');
    await Promise.all([first, second]);
    expect(gist(chat.lastMessage)).toEqual(['state done', 'Second', ...DONE]);
  });

  it('picks up the run of a server that has died', async () => {
    const store = memoryStore();
    let isDead = false;
    const doomed = { load: store.load, append: (entry) => (isDead ? never() : store.append(entry)) };
    const die = tool('die', () => ((isDead = true), never()));
    const { threadOf, page } = await open([reply.call('die', {}), reply.text('Back')], {
      tools: [die],
      options: { store },
    });
    void threadOf('c', { store: doomed, leaseMs: 200 })
      .send('go')
      .catch(() => {});
    await until(async () => isDead && (await threadOf().state()).status === 'stalled');
    const chat = await page();
    await chat.resumeStream();
    expect(gist(chat.lastMessage)).toEqual(['state done', 'die output-error', 'Back', ...DONE]);
    expect(chat.lastMessage.parts.find(({ errorText }) => errorText).errorText).toContain('its effect is unknown');
  });

  it('gets the stored reply again when it retries, and cannot edit a message', async () => {
    const { chat } = await ask([reply.text('Once')]);
    await chat.regenerate();
    expect(chat.messages.map(gist)).toEqual([['go'], ['state done', 'Once', ...DONE]]);
    await chat.sendMessage({ text: 'other', messageId: chat.messages[0].id });
    expect(chat.error.message).toContain('cannot be edited');
  });

  it('sends a file, and has it after a reload', async () => {
    const { chat, model, stored } = await open([reply.text('Seen')]);
    const file = { type: 'file', mediaType: 'image/png', filename: 'a.png', url: 'data:image/png;base64,QUJD' };
    await chat.sendMessage({ text: 'Look', files: [file] });
    expect(model.requests[0].body.messages[0].content[0]).toMatchObject({ image_url: { url: file.url } });
    expect((await stored())[0]).toEqual(json(chat.messages[0]));
  });
});
