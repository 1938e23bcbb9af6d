import type { Outcome, ThreadOutcome } from 'loopchart';

/** Prints the conversation so far, and then how the run stands. */
export function show(outcome: Outcome | ThreadOutcome): void {
  for (const message of outcome.result.messages) {
    if (typeof message.content === 'string' && message.content) console.log(`${message.role}: ${message.content}`);
    if (message.role !== 'assistant') continue;
    for (const { function: call } of message.tool_calls ?? []) {
      console.log(`assistant calls ${call.name} ${call.arguments}`);
    }
  }
  console.log(`status: ${outcome.status}, attempts: ${outcome.attempts}`);
  if (outcome.status !== 'done') console.log(`stopped by: ${outcome.stoppedBy}`);
}
