import { ModelError } from '../../src/index.js';

// The replies of a scripted model. Each takes 10 ms, unless it has `ms`.

export const say = (content, more = {}) => ({ content, ...more });

/** A reply that calls tools, each given as `name` or `[name, args]`. Arguments that are text are sent as they are. */
export const call = (...calls) => ({ calls: calls.map((each) => (Array.isArray(each) ? each : [each, {}])) });

export const task = (agent, prompt = 'Do your part.') => ['task', { agent, prompt }];

export const fail = (status, more = {}) => ({ error: () => new ModelError(`HTTP ${status}`, { status, ...more }) });

export const DONE = say('All done.');

/** A verifier that fails until the model has written `text`. It holds no state, so it serves a resumed run too. */
export const wants = (text) => (result) =>
  result.messages.some(({ content }) => content === text) ? { ok: true } : { ok: false, reason: 'Not there yet.' };
