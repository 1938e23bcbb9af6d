import { setup } from 'xstate';
import { type Check, expecting } from '../../internal/check.js';
import { type Fields, isRecord, sortedJson } from '../../internal/json.js';
import type { TypedTool } from '../../tools/define-tool.js';
import type { RuleEvent } from '../events.js';

/** A tool or its name, or a list of them. A list means any one of its tools. */
export type Tools = Named | readonly Named[];
type Named = string | { readonly name: string };

/** The arguments that all of these tools have. A tool that is given by name may have any. */
export type KeyOf<Given> = keyof ArgsOf<Given extends readonly (infer Each)[] ? Each : Given> & string;
type ArgsOf<Tool> = Tool extends TypedTool<infer Args> ? (unknown extends Args ? Fields : Args) : Fields;

const isNamed = (tool: unknown): boolean => /^[\w-]+$/.test(nameOf(tool as Named) ?? '');
export const someTools: Check = expecting("a tool, a tool's name, or a list of those that is not empty", (value) => {
  const tools = [value].flat();
  return tools.length > 0 && tools.every((tool) => (typeof tool === 'string' || isRecord(tool)) && isNamed(tool));
});

function nameOf(tool: Named): string {
  return typeof tool === 'string' ? tool : tool.name;
}

export function namesOf(tools: Tools = []): string[] {
  return [tools].flat().map(nameOf);
}

export function inWords(tools: Tools): string {
  return namesOf(tools).join(' or ');
}

/** The same transition for each of these events. */
export function each<const Transition>(events: string[], transition: Transition): Record<string, Transition> {
  return Object.fromEntries(events.map((event) => [event, transition]));
}

/** In a rule, a transition with no target and no action forbids its event. */
export const FORBIDDEN = {};

/** A key's value as text, so that `7` and `"7"` stay apart. It is empty if the call has none. */
export function keyIn({ args }: RuleEvent, key: string): string {
  return Object.hasOwn(args, key) && args[key] != null ? sortedJson(args[key]) : '';
}

/** Catches a misspelt key where types cannot, as with a JSON Schema. */
export function checkKey(key: string, tools: Tools, path: string): void {
  for (const tool of [tools].flat()) {
    const { properties } = (tool as { inputSchema?: Fields }).inputSchema ?? {};
    if (!isRecord(properties) || Object.hasOwn(properties, key)) continue;
    const known = Object.keys(properties).join(', ') || 'none';
    throw new TypeError(`${path}.key is "${key}", which is no argument of ${nameOf(tool)}. It has: ${known}.`);
  }
}

export const plain = setup({ types: {} as { events: RuleEvent } });
