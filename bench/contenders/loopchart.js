import { agent, createToolkit, defineTool, memoryStore } from '../../dist/index.js';
import { API_KEY, BASE_URL, MODEL, PARAMETERS, PROMPT, SYSTEM, TOOL } from '../task.js';

/** What a loop or a machine is made of. @param {import('../task.js').Rig} rig @param {object} [toolFields] */
export async function parts({ fetch, lookUp, maxTurns }, toolFields) {
  const tool = defineTool({ ...TOOL, inputSchema: PARAMETERS, run: lookUp, ...toolFields });
  return {
    reader: agent('reader', { soul: SYSTEM, budget: { maxTurns } }),
    options: { model: MODEL, baseUrl: BASE_URL, apiKey: API_KEY, fetch },
    toolkit: await createToolkit({ builtins: false, extraTools: [tool] }),
  };
}

/** @param {import('../task.js').Rig} rig @returns {Promise<import('../task.js').Contender>} */
export async function setUp(rig) {
  const { reader, options, toolkit } = await parts(rig);
  return contenderOf(reader.loop(options, toolkit));
}

/** @param {import('../task.js').Rig} rig @returns {Promise<import('../task.js').Conversations>} */
export async function setUpSaved(rig) {
  const { reader, options, toolkit } = await parts(rig);
  const store = memoryStore();
  return {
    // A server opens the thread for each request.
    send: async (id) => answerOf(await reader.thread(id, { ...options, toolkit, store }).send(PROMPT)),
    async storedBytes() {
      const threads = await Promise.all((await store.list()).map(({ runId }) => store.load(runId)));
      return Buffer.byteLength(threads.flat().join(''));
    },
  };
}

/** @param {import('../../dist/index.js').Loop} loop @param {import('../../dist/index.js').RunOptions} [runOptions] */
export function contenderOf(loop, runOptions) {
  return {
    run: async () => answerOf(await loop.run(PROMPT, runOptions)),
    async stream(onText) {
      for await (const event of loop.stream(PROMPT, runOptions)) {
        if (event.type === 'text') onText(event.text);
        else if (event.type === 'outcome') answerOf(event.outcome);
      }
    },
  };
}

/** @param {import('../../dist/index.js').Outcome} outcome */
function answerOf({ status, stoppedBy, text }) {
  if (status !== 'done') throw new Error(`The run is ${status}: ${stoppedBy}`);
  return text;
}
