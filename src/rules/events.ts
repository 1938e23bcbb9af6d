import type { Fields } from '../internal/json.js';
import type { LogEntry } from '../transcript/log.js';
import { type AssistantMessage, argumentsOf, type MessageToolCall } from '../transcript/message.js';

export const MESSAGE = 'loop.message';
export const ANSWER = 'loop.answer';
/** The model was given the instructions of the rule in `args.rule`. This is bookkeeping, which no machine hears. */
export const INSTRUCTED = 'loop.instructed';

/**
 * What a rule hears: `NAME` when a call of that tool starts, `NAME.done` or `NAME.error` when it ends,
 * `loop.message` when a person writes, and `loop.answer` when the model gives a final reply.
 */
export interface RuleEvent<Args = Fields> {
  type: string;
  /** The call's arguments, as JSON. The loop's own events have none, so this is empty. */
  args: Args;
  /** The result of a call that has ended, as the model reads it. */
  output?: string;
}

/** A call, as far as a rule is concerned. */
export interface RuledCall {
  name: string;
  args: Fields;
}

/** All that can be said of a rule without its machine. It is JSON, so a host that has only data can hold it. */
export interface RuleOutline {
  name: string;
  /** The events that its transitions name, wildcards included. */
  events: string[];
  /** Some state lists the only tools that are allowed in it. */
  limitsTools: boolean;
  /** It has a final state or the tag `mayFinish`, and so has a say in when a run is done. */
  gatesDone: boolean;
}

export const doneOf = (tool: string): string => `${tool}.done`;
export const errorOf = (tool: string): string => `${tool}.error`;

export function startOf({ name, args }: RuledCall): RuleEvent {
  return { type: name, args };
}

export function endOf({ name, args }: RuledCall, { output, isError }: { output: string; isError: boolean }): RuleEvent {
  return { type: isError ? errorOf(name) : doneOf(name), args, output };
}

/** No tool's name has a dot, and every other event's has. */
export function isStart({ type }: RuleEvent): boolean {
  return !type.includes('.');
}

/** As in XState, `test.*` also matches plain `test`. */
export function matches(descriptor: string, type: string): boolean {
  if (descriptor === type || descriptor === '*') return true;
  return descriptor.endsWith('.*') && `${type}.`.startsWith(descriptor.slice(0, -1));
}

/** A rule that hears a tool's start governs that tool. */
export function hears({ events }: RuleOutline, type: string): boolean {
  return events.some((descriptor) => matches(descriptor, type));
}

/** Whether a call of this tool can move the rule. */
export function names(rule: RuleOutline, tool: string): boolean {
  return hears(rule, tool) || hears(rule, doneOf(tool)) || hears(rule, errorOf(tool));
}

/** Whether a call of this tool can move the rule, or be denied by it. */
export function concerns(rule: RuleOutline, tool: string): boolean {
  return rule.limitsTools || names(rule, tool);
}

/**
 * The events that an entry of the log stands for. A call's start is told together with its end. That loses nothing,
 * because calls overlap only where their order cannot matter.
 */
export function eventsOf(entry: LogEntry): RuleEvent[] {
  switch (entry.type) {
    case 'prompt':
      return [{ type: MESSAGE, args: {} }];
    case 'note':
      return entry.rule === undefined ? [] : [{ type: INSTRUCTED, args: { rule: entry.rule } }];
    case 'reply':
      return entry.isUnfinished ? [] : answerIn(entry.message);
    case 'result':
      return entry.ran ? [startOf(entry), endOf(entry, { output: entry.message.content, isError: entry.isError })] : [];
    case 'history':
      if (entry.message.role === 'user') return [{ type: MESSAGE, args: {} }];
      if (entry.message.role !== 'assistant') return [];
      return entry.message.tool_calls?.flatMap(pastStart) ?? answerIn(entry.message);
    default:
      return [];
  }
}

function answerIn({ content, tool_calls: calls }: AssistantMessage): RuleEvent[] {
  return !calls?.length && content?.trim() ? [{ type: ANSWER, args: {} }] : [];
}

/** A plain history does not say whether a call ran or how it ended, so it counts as started and no more. */
function pastStart(call: MessageToolCall): RuleEvent[] {
  return [{ type: call.function.name, args: argumentsOf(call) }].filter(isStart);
}
