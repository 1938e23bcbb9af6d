import { MemorySaver } from '@langchain/langgraph';
import { ChatOpenAICompletions } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { API_KEY, BASE_URL, MODEL, PROMPT, SYSTEM, TOOL } from '../task.js';

const input = () => ({ messages: [{ role: 'user', content: PROMPT }] });

function agentOf({ fetch, lookUp }, checkpointer) {
  return createAgent({
    checkpointer,
    model: new ChatOpenAICompletions({ model: MODEL, apiKey: API_KEY, configuration: { baseURL: BASE_URL, fetch } }),
    systemPrompt: SYSTEM,
    tools: [tool(lookUp, { ...TOOL, schema: z.object({ key: z.string() }) })],
  });
}

/** @param {import('../task.js').Rig} rig @returns {import('../task.js').Conversations} */
export function setUpSaved(rig) {
  const checkpointer = new MemorySaver();
  const agent = agentOf(rig, checkpointer);
  const bytesIn = (value) =>
    value instanceof Uint8Array
      ? value.length
      : Object.values(typeof value === 'object' && value ? value : {}).reduce((sum, each) => sum + bytesIn(each), 0);
  return {
    send: async (id) => (await agent.invoke(input(), { configurable: { thread_id: id } })).messages.at(-1).content,
    storedBytes: async () => bytesIn([checkpointer.storage, checkpointer.writes]),
  };
}

/** @param {import('../task.js').Rig} rig @returns {import('../task.js').Contender} */
export function setUp(rig) {
  const agent = agentOf(rig);
  // A turn is two steps of the graph.
  const recursionLimit = 2 * rig.maxTurns;
  return {
    run: async () => (await agent.invoke(input(), { recursionLimit })).messages.at(-1).content,
    async stream(onText) {
      for await (const [message] of await agent.stream(input(), { recursionLimit, streamMode: 'messages' })) {
        if (message.type === 'ai' && message.content) onText(message.content);
      }
    },
  };
}
