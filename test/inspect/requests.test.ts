import { connectInspector } from 'loopchart/inspect';
import { reply } from 'loopchart/testing';
import { expect, it } from 'vitest';
import { play, tool } from '../support/loop.js';
import { startRelay } from './receiver.js';

const pay = tool('pay', () => 'paid', { needsApproval: true });

async function requestEventsOf(argsOfCalls, inspectorOptions = {}) {
  const { url, events } = await startRelay();
  const { inspect, close } = connectInspector({ url, ...inspectorOptions });
  const script = [reply.calls(argsOfCalls.map((args) => ({ name: 'pay', args }))), reply.text('ok')];
  await play(script, { tools: [pay], options: { inspect, waitFor: () => ({ ok: true }) } });
  await close();
  return events.filter(({ emitted, event }) => emitted && event.type === 'requests').map(({ event }) => event);
}

it('sends each request once, and says which are open whenever that changes', async () => {
  const events = await requestEventsOf([{ to: 'ann' }, { to: 'bob' }]);
  const [ann, bob, ...more] = events.flatMap(({ opened }) => opened);
  expect([ann.call.args, bob.call.args, more]).toEqual([{ to: 'ann' }, { to: 'bob' }, []]);
  expect(events.map(({ open }) => open)).toEqual([[], [ann.id], [ann.id, bob.id], [bob.id], []]);
});

const list = (length) => Array.from({ length }, (_, n) => n);
const redact = (text, key) => (key === 'password' ? '***' : text);

it.each([
  ['a list of 5,000 entries', { ids: list(5000) }, {}, true, undefined],
  ['a list of 5,001 entries', { ids: list(5001) }, {}, false, undefined],
  ['a text that is too long', { memo: 'x'.repeat(201) }, { maxTextChars: 200 }, false, undefined],
  ['a redacted argument', { password: 'hunter2' }, { redact }, true, true],
  ['nothing that is redacted', { to: 'ann' }, { redact }, true, undefined],
])('says whether a request with %s is whole, and whether it is redacted', async (_, args, options, ...expected) => {
  const [request] = (await requestEventsOf([args], options)).flatMap(({ opened }) => opened);
  expect([request.isWhole, request.isRedacted]).toEqual(expected);
  expect(JSON.stringify(request.call.args) === JSON.stringify(args)).toBe(request.isWhole && !request.isRedacted);
});
