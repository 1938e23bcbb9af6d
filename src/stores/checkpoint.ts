import type { Answer, Grant, PendingRequest } from '../domain/pending.js';
import type { ToolResult } from '../domain/tool-result.js';
import type { Fault } from '../internal/fault.js';
import type { Fields } from '../internal/json.js';
import type { Message } from '../transcript/message.js';
import type { Usage } from '../transcript/reply.js';

export const CHECKPOINT_FORMAT = 'loopchart.checkpoint';
export const CHECKPOINT_VERSION = 1;

/**
 * A run as plain JSON, from which it can go on in any process. Keep it whole, and treat it as opaque.
 *
 * It records what has happened, and names no state of the chart. Its types are spelt out here, apart from the
 * context's, so that a change to the context cannot change the format unnoticed.
 */
export interface Checkpoint {
  format: typeof CHECKPOINT_FORMAT;
  version: number;
  agent: string;
  runId: string;
  model: string;
  /** How many entries the store held for this run. A stale checkpoint fails its first write. */
  seq: number;
  messages: Message[];
  text: string;
  /** The calls of the last message, while any of them is open. */
  calls: StoredCall[];
  toolCalls: ({ name: string; args: Fields } & ToolResult)[];
  failedCallIds: string[];
  /** Background jobs that the model has not yet heard the end of. */
  jobs?: { id: string; name: string; result?: ToolResult }[];
  usage: Usage;
  spent: {
    turns: number;
    turnsThisAttempt: number;
    attempts: number;
    /** Executed calls that have a result. */
    callsRun: number;
    callsRefused: number;
    cutOffs: number;
    members?: number;
    wallMs: number;
  };
  verdict?: { ok: boolean; reason?: string; attempt: number };
  /** Why the run ended short, and the bounds that it ended under. */
  stop?: { cause: string; detail?: string; error?: Fault; hook?: string; bounds: Record<string, number> };
}

/** A call's arguments are in the transcript, as the model wrote them. */
export type StoredCall = {
  id: string;
  name: string;
  grants?: Grant[];
  member?: { checkpoint?: Checkpoint; requests: PendingRequest[]; answers: Answer[] };
} & (
  | { progress: 'waiting' | 'started' }
  | { progress: 'suspended'; request: PendingRequest }
  | { progress: 'finished'; args: Fields; result: ToolResult }
);
