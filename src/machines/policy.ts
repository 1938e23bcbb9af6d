import type { Guardrail } from '../guards/guardrails.js';
import type { ToolDeclaration } from '../transcript/message.js';
import type { Attachment } from '../transcript/prompt.js';
import type { Bounds, LoopContext } from './context.js';
import type { LoopEvent } from './events.js';

/** What makes the chart one agent's own. It is the same for each of that agent's runs. */
export interface Policy {
  agent: string;
  systemPrompt?: string;
  model?: string;
  stream: boolean;
  /** Whether the provider can carry such a part of a prompt. */
  accepts?: (attachment: Attachment) => boolean;
  /** Names the provider in a refusal. */
  carrier?: string;
  tools: ToolDeclaration[];
  guardrails: readonly Guardrail[];
  bounds: Bounds;
  /** The tools that may run again after a crash. */
  idempotentTools: readonly string[];
  /** The tools whose work another agent does, as a child actor. */
  memberTools: readonly string[];
  /** Those agents. */
  memberNames?: readonly string[];
  /** For such an agent: whether a run above it has spent its tokens. */
  isOuterBudgetSpent?: () => boolean;
  /** There is a store, and the chart waits for its writes. */
  isDurable: boolean;
  /** There is a `waitFor` to answer requests. */
  waitsInline: boolean;
  /** The time, in milliseconds since the epoch. With a simulated clock, it must be that clock's. */
  now: () => number;
  /** Takes the run's credentials out of a value that is about to enter the context. */
  scrub: <T>(value: T) => T;
  /** Hears the events of every run. */
  observe?: (event: LoopEvent, context: LoopContext) => void;
}
