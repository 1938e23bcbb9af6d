// Small models, and servers with the wrong chat template, get the form of a tool call wrong in a few known ways.
import { isRecord, tryParse } from '../internal/json.js';
import type { MessageToolCall, ToolDeclaration } from '../transcript/message.js';
import type { ModelReply } from '../transcript/reply.js';

/** Mends a name that differs from one tool's, and from no other's, only in its case. */
export function withDeclaredNames(reply: ModelReply, tools: readonly ToolDeclaration[]): ModelReply {
  const mended = (call: MessageToolCall): MessageToolCall => {
    const { name } = call.function;
    if (tools.some((tool) => tool.function?.name === name)) return call;
    const [tool, twin] = tools.filter((each) => each.function?.name.toLowerCase() === name.toLowerCase());
    return tool && !twin ? { ...call, function: { ...call.function, name: tool.function.name } } : call;
  };
  const calls = reply.message.tool_calls?.map(mended);
  const isSame = calls?.every((call, at) => call === reply.message.tool_calls?.[at]) ?? true;
  return isSame ? reply : { ...reply, message: { ...reply.message, tool_calls: calls } };
}

/** What comes just before the tool's name in each family of chat templates. */
const MARKUP = new RegExp(
  `(?:${[
    String.raw`<function=|<invoke name="|<function name="|\bto=functions\.|<\|tool_call_begin\|>\s*functions\.`,
    String.raw`<｜tool▁sep｜>|<｜tool▁call▁begin｜>(?!function<)|<\|tool_call>call:|<\|tool_call_start\|>\[?`,
    String.raw`(?:<tool_call>|<\|tool_call\|>|<\|python_tag\|>|\[TOOL_CALLS\]|\[TOOL_REQUEST\])\s*(?:\[?\s*\{[^<]{0,2000}?"name":\s*")?`,
  ].join('|')})([\\w-]+)`,
  'g',
);
const ONE_FENCE = /^```[\w-]*\s*\n((?:(?!```)[\s\S])*)```$/;
const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const PYTHON_LIST = /^\[([\w-]+)\([\s\S]*\)\]$/;

/** Whether a reply with no calls holds a call of a declared tool, written out. Code that it only quotes is none. */
export function isCallAsText({ message }: ModelReply, tools: readonly ToolDeclaration[]): boolean {
  if (message.tool_calls || !message.content || tools.length === 0) return false;
  const text = message.content.trim();
  const whole = ONE_FENCE.exec(text)?.[1]?.trim() ?? text;
  const marked = [...whole.replace(CODE, '').matchAll(MARKUP)].map(([, name]) => name);
  const names = [...marked, PYTHON_LIST.exec(whole)?.[1], ...namesInJson(whole)];
  return tools.some((tool) => names.some((name) => name?.toLowerCase() === tool.function?.name.toLowerCase()));
}

function namesInJson(text: string): string[] {
  if (!/^[[{]/.test(text)) return [];
  // Several calls come as a list, or one to a line.
  return [tryParse(text) ?? text.split('\n').map(tryParse)].flat().flatMap((value) => {
    const call = isRecord(value) && isRecord(value.function) ? value.function : value;
    const hasArguments = isRecord(call) && ('arguments' in call || 'parameters' in call) && !('description' in call);
    return hasArguments && typeof call.name === 'string' ? [call.name] : [];
  });
}
