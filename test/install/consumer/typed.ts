import {
  agent,
  agents,
  type CallModelInput,
  createLoopMachine,
  createToolkit,
  defineTool,
  type ListableStore,
  type Outcome,
} from 'loopchart';
import { workspaceTools } from 'loopchart/node';
import { sqliteStore } from 'loopchart/sqlite';
import { reply, scriptedModel } from 'loopchart/testing';
import { createActor, setup, toPromise } from 'xstate';

// No export is annotated, so the compiler must be able to name each type from outside the package.
export const model = scriptedModel([reply.text('Hello.')]);
export const echo = defineTool({ name: 'echo', description: 'Echoes.', run: (args) => JSON.stringify(args) });
export const toolkit = await createToolkit({ extraTools: [echo] });
export const tools = workspaceTools({ root: '.' });
export const store = sqliteStore(':memory:');
export const page = store.list({ status: 'pending', limit: 10 });
export const ownStore: ListableStore = {
  append: async () => true,
  load: async () => [],
  list: async () => [],
  delete: async () => false,
};
export const writer = agent('writer', {
  guardrails: [({ name }) => (name === 'bash' ? 'no shell' : 'allow')],
  completion: { verify: agents.allTodosDone, maxAttempts: 2 },
});
export const loop = writer.loop({ ...model.options, store }, toolkit);
export const machine = createLoopMachine(writer, model.options, toolkit);
export const actor = createActor(machine, { input: { prompt: 'Greet me.' } });
export const parent = setup({ actors: { machine } }).createMachine({
  invoke: { src: 'machine', input: { prompt: 'Greet me.' } },
});

export const finish = (): Promise<Outcome> => toPromise(actor);
export const lastMessage = ({ messages }: CallModelInput) => messages.at(-1);

// @ts-expect-error A completion needs maxAttempts.
agent('endless', { completion: { verify: agents.allTodosDone } });
// @ts-expect-error The machine takes no such event.
actor.send({ type: 'finish' });
