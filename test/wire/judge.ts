import { agent, createToolkit } from 'loopchart';
import { historyFault } from 'loopchart/testing';
import { expect } from 'vitest';
import { preload } from '../../src/testing/preload.js';
import { addSchema, tool } from '../support/loop.js';
import { say } from './replies.js';

// Some of these tests simulate the clock.
preload();

const text = { type: 'string' };
const SCHEMAS = {
  add: addSchema,
  now: { type: 'object', properties: {} },
  save: { type: 'object', properties: { path: text, text }, required: ['path', 'text'] },
  // It accepts anything, so that only the reader stands between it and mended arguments.
  wipe: { type: 'object', properties: { only: {} } },
};

/** A loop on a scripted server, which answers "ok" once `replies` have run out. */
export async function wireLoop(replies, options = {}) {
  const ran = [];
  const requests = [];
  const fetch = async (_url, init) => {
    requests.push(JSON.parse(init.body));
    return (replies[requests.length - 1] ?? say('ok'))(requests.at(-1));
  };
  const extraTools = Object.entries(SCHEMAS).map(([name, inputSchema]) =>
    tool(name, (args) => String(ran.push(`${name}(${JSON.stringify(args)})`)), { inputSchema }),
  );
  const toolkit = await createToolkit({ builtins: false, extraTools });
  const endpoint = { baseUrl: 'http://scripted.invalid/v1', model: 'm', retryBaseMs: 1, fetch };
  return { loop: agent('wire', {}).loop({ ...endpoint, ...options }, toolkit), ran, requests };
}

/**
 * Plays a case, and holds the run to it.
 *   ran:    the tool executions, as "name(arguments)"; none by default
 *   stops:  the cause with which the run stops at its first reply; without it, the run is done with "ok"
 *   names:  words that the stop must have
 *   asks:   how many requests are made
 *   replay: must hold of the assistant message when it is sent back
 */
export async function judge({ replies, options, ran = [], stops, names = '', asks, replay }, stream) {
  const played = await wireLoop(replies, { stream, ...options });
  const { loop, requests } = played;
  const outcome = await loop.run('go');

  expect(played.ran).toEqual(ran);
  for (const { messages } of [...requests, outcome.result]) expect(historyFault(messages)).toBeUndefined();
  if (stops) expect(outcome).toMatchObject({ cause: stops, stoppedBy: expect.stringContaining(names) });
  else expect(outcome).toMatchObject({ status: 'done', text: 'ok' });
  if (asks || stops) expect(requests).toHaveLength(asks ?? 1);
  if (replay) expect(requests[1].messages.findLast(({ role }) => role === 'assistant')).toSatisfy(replay);
}
