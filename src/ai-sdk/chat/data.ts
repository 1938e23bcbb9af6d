import type { UIMessage } from 'ai';
import type { Cause, Status } from '../../domain/outcome.js';
import type { PendingRequest } from '../../domain/pending.js';

/** The data parts of a reply, by name: `verdict` is the part `data-verdict`. */
export type ChatData = {
  /** The reply's first part, which changes in place. A reply is `continued` once a later message has joined its run. */
  state: { state: 'running' | Status | 'interrupted' | 'continued' };
  /** A verdict on the text before it. */
  verdict: { ok: boolean; attempt: number; reason?: string };
  /** Why a guardrail or a rule denied a call. */
  denial: { toolCallId: string; guardrail: string; reason: string };
  /** What an approval asks. Its `id` is the approval's. */
  request: PendingRequest;
  /** The text and reasoning since the last `step-start` are void. Only AI SDK 6 gets this, since 7 removes them. */
  discard: Record<string, never>;
  /** The last part of a run that has ended. */
  outcome: { status: Exclude<Status, 'pending'>; runId: string; cause?: Cause; stoppedBy?: string; output?: unknown };
};

/** A message with typed data parts, for `useChat<ChatMessage>()`. */
export type ChatMessage = UIMessage<unknown, ChatData>;
