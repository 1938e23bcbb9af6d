/**
 * @typedef {object} Shape How much a run has to do.
 * @property {number} turns Model calls. Each but the last asks for one tool call.
 * @property {number} deltas The pieces of the last reply.
 * @property {number} resultBytes The size of each tool result.
 * @property {boolean} stream
 *
 * @typedef {object} Rig What a contender is set up with.
 * @property {typeof fetch} fetch
 * @property {(args: { key: string }) => string} lookUp The tool's body.
 * @property {number} maxTurns
 *
 * @typedef {object} Contender Each call is a new conversation.
 * @property {() => Promise<string>} run Gives the answer.
 * @property {(onText: (text: string) => void) => Promise<unknown>} stream
 *
 * @typedef {object} Conversations They are saved in memory, and each goes on where it left off.
 * @property {(id: string) => Promise<string>} send Sends one message, and gives the answer.
 * @property {() => Promise<number>} storedBytes
 */

export const BASE_URL = 'http://model.invalid/v1';
/** As long as a real key, so that loopchart does the work of redacting it. */
export const API_KEY = 'sk-bench-4f9c1e7a0b3d5862e1c7a94f0d2b6c38';
export const MODEL = 'scripted';
export const SYSTEM = 'Look up each key, then answer.';
export const PROMPT = 'What do the keys hold?';
export const TOOL = { name: 'look_up', description: 'Gives the value of a key.' };
export const PARAMETERS = {
  type: 'object',
  properties: { key: { type: 'string' } },
  required: ['key'],
  additionalProperties: false,
};

/** @type {Shape} */
export const SHORT_RUN = { turns: 10, deltas: 10, resultBytes: 20, stream: false };

/** @param {number} turn */
export const keyOf = (turn) => `key-${String(turn).padStart(4, '0')}`;

/** @param {string} key @param {number} bytes */
export const resultOf = (key, bytes) => `${key} holds `.padEnd(bytes, 'lorem ipsum ');

/** @param {string} key */
export const callFor = (key) => ({
  id: `call_${key}`,
  type: 'function',
  function: { name: TOOL.name, arguments: JSON.stringify({ key }) },
});
