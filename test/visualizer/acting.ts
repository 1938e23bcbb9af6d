import { reply } from 'loopchart/testing';
import { onTestFinished } from 'vitest';
import { deferred, setUp, tool, toolOutputs } from '../support/loop.js';
import { pay } from './looking.js';

export const card = (page, text) => page.getByRole('group', { name: /^Request/ }).filter({ hasText: text });
export const payEach = (...names) => reply.calls(names.map((to) => ({ name: 'pay', args: { to } })));

/** A tool that works until it is let go. */
export function slowTool(name, fields = {}) {
  const [started, released] = [deferred(), deferred()];
  onTestFinished(() => released.resolve());
  const run = () => {
    started.resolve();
    return released.promise.then(() => `${name} ran`);
  };
  return { tool: tool(name, run, fields), started: started.promise, release: () => released.resolve() };
}

/** Starts a scripted run that the visualizer shows and answers. */
export async function start({ inspect, waitFor }, script, { tools = [pay], ...config } = {}) {
  const { loop } = await setUp(script, { tools, ...config, options: { inspect, waitFor } });
  const ending = loop.run('go');
  return { ending, outputs: async () => toolOutputs((await ending).result.messages) };
}
