// The parts of an agent that reach the outside, each replaced by one that does as it did in the recorded run.

import { pending } from '../../domain/pending.js';
import { errorResult, type ToolResult } from '../../domain/tool-result.js';
import { defined } from '../../internal/json.js';
import type { Tool } from '../../tools/define-tool.js';
import type { SignOffVerifier } from '../../verifiers/verifier.js';
import type { RecordedResult, RecordedVerdict } from './recorded-run.js';

/** A result takes a turn of the event loop, so that a job which has ended is heard of first. */
const RESULT_MS = 0;
/** A call with no result ends after those that have one, since it may have been cut off by a cancel that follows them. */
const NO_RESULT_MS = 20;

/** A background job that waits to be given its result. */
export interface OpenJob {
  name: string;
  end: (result: ToolResult) => void;
}

export function recordedTool(
  tool: Tool,
  resultFor: (callKey: string) => RecordedResult | undefined,
  openJobs: OpenJob[],
): Tool {
  const run: Tool['run'] = async (_, { callKey, request, background }) => {
    const { asks = [], jobs = [], output, isError = false, metadata } = resultFor(callKey) ?? {};
    const need =
      asks[asks.findLastIndex(({ kind, prompt }) => kind === request?.kind && prompt === request.prompt) + 1];
    if (need) return pending(need);
    for (const name of jobs) {
      const ending = new Promise<ToolResult>((end) => openJobs.push({ name, end }));
      background(name, () => ending);
    }
    await new Promise((resolve) => setTimeout(resolve, output === undefined ? NO_RESULT_MS : RESULT_MS));
    if (output === undefined) return errorResult('The recorded run has no result for this call.');
    return defined({ output, isError, metadata });
  };
  return { ...tool, run, timeoutMs: undefined };
}

/** It takes its verdicts off the list. */
export function recordedVerifier(verdicts: RecordedVerdict[]): SignOffVerifier {
  return async () => {
    await new Promise((resolve) => setTimeout(resolve, RESULT_MS));
    const verdict = verdicts.shift() ?? { throws: 'The recorded run has no verdict for this reply.' };
    if ('throws' in verdict) throw new Error(verdict.throws);
    return 'asks' in verdict ? pending(verdict.asks) : verdict;
  };
}
