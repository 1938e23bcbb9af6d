import type { ToolResult } from './tool-result.js';

/** Work that a tool left running in the background. */
export interface Job {
  id: string;
  name: string;
  result?: ToolResult;
}

/** A job's work. It returns what a tool may, and its signal fires when the run ends. */
export type JobWork = (signal: AbortSignal) => unknown;
