import type { ThreadEvent } from '../../threads/events.js';
import type { ThreadState } from '../../threads/reading.js';
import type { Thread } from '../../threads/thread.js';
import type { Prompt } from '../../transcript/prompt.js';

/** A person's message, and the events from there to the next one. */
export interface Exchange {
  id: string;
  prompt: Prompt;
  /** There are none while the message waits for a run. */
  events?: ThreadEvent[];
}

/** A thread, as far as its store has it. */
export interface Conversation extends ThreadState {
  exchanges: Exchange[];
  isBusy: boolean;
}

export async function readConversation(thread: Thread): Promise<Conversation> {
  const state = await thread.state();
  const exchanges: Exchange[] = [];
  for await (const { seq, event } of state.seq > 0 ? thread.watch() : []) {
    if (seq > state.seq) break;
    if (event.type === 'message') exchanges.push({ id: event.id, prompt: event.prompt, events: [] });
    else if (event.type !== 'run') exchanges.at(-1)?.events?.push(event);
    if (seq === state.seq) break;
  }
  const isBusy = state.status === 'running' || state.status === 'stalled';
  return { ...state, exchanges: [...exchanges, ...state.queued], isBusy };
}
