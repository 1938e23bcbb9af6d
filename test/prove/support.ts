import { agent, createToolkit } from 'loopchart';
import { ProofError, prove } from 'loopchart/testing';
import { expect } from 'vitest';
import { createMachine } from 'xstate';
import { tool } from '../support/loop.js';

const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };

/** Tools that must never run. `fields` adds to a tool's definition. */
export const toolsNamed = (names, fields = {}) =>
  createToolkit({
    builtins: false,
    extraTools: names.map((name) => tool(name, () => expect.unreachable(), { inputSchema, ...fields[name] })),
  });

const toolkit = await toolsNamed(['edit', 'test', 'deploy']);

export const about = (spec, more = {}) => ({ agent: agent('releaser', spec), toolkit, ...more });

/** A machine that begins in its first state. */
export const machine = (id, states) => createMachine({ id, initial: Object.keys(states)[0], states });

export async function refuted(options, settings?) {
  const error = await prove(options, settings).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ProofError);
  return error;
}
