import { memoized } from '../internal/memoized.js';
import type { CallModelInput } from '../machines/actor-types.js';
import type { Message, ToolChoice, ToolDeclaration } from '../transcript/message.js';

/** The transcript's messages from one place up to, and not including, another. */
export type Stretch = [from: number, to: number];

/** What a model call sent, told as a change to the call before it, so that its size does not grow with the run. */
export type ModelCallEvent = {
  type: 'modelCall';
  model: string;
  toolChoice?: ToolChoice;
  /** Absent if they are as before. */
  tools?: ToolDeclaration[];
  /** How many of the first messages are as before. */
  kept: number;
  /** The rest. A message is spelt out only if a compaction or a hook made it. */
  added: (Stretch | Message)[];
};

/** Follows one actor of a loop. `copy` gives what may leave the process of a value. */
export function followModelCalls(
  copy: <Value>(value: Value) => Value,
): (request: CallModelInput, transcript: readonly Message[]) => ModelCallEvent {
  // A hook gives copies, so messages are compared as text.
  const textOf = memoized((value: object) => JSON.stringify(value));
  const places = new Map<string, number>();
  let placed = 0;
  let before: Pick<CallModelInput, 'messages' | 'tools'> | undefined;

  return ({ messages, tools, model, toolChoice }, transcript) => {
    for (; placed < transcript.length; placed++) places.set(textOf(transcript[placed] as Message), placed);
    const isSame = (one: object, other?: object): boolean =>
      one === other || (!!other && textOf(one) === textOf(other));
    const changedAt = messages.findIndex((message, at) => !isSame(message, before?.messages[at]));
    const kept = changedAt === -1 ? messages.length : changedAt;
    const added: ModelCallEvent['added'] = [];
    for (const message of messages.slice(kept)) {
      const last = added.at(-1);
      const place = places.get(textOf(message));
      if (Array.isArray(last) && isSame(message, transcript[last[1]])) last[1] += 1;
      else added.push(place === undefined ? copy(message) : [place, place + 1]);
    }
    const newTools = !isSame(tools, before?.tools) && { tools: tools.map(copy) };
    before = { messages, tools };
    return { type: 'modelCall', ...copy({ model, toolChoice }), ...newTools, kept, added };
  };
}

/** The messages of the last of these calls, each with its place in the transcript if it has one. */
export function messagesOf(
  calls: readonly ModelCallEvent[],
  transcript: readonly Message[],
): { message: Message; place?: number }[] {
  const sent: (number | Message)[] = [];
  for (const { kept, added } of calls) {
    sent.splice(kept);
    for (const each of added) {
      if (!Array.isArray(each)) sent.push(each);
      else for (let place = each[0]; place < Math.min(each[1], transcript.length); place++) sent.push(place);
    }
  }
  return sent.map((each) =>
    typeof each === 'number' ? { message: transcript[each] as Message, place: each } : { message: each },
  );
}
