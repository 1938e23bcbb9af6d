import { errorIn, isHookFault } from '../../guards/stopping.js';
import { toFault } from '../../internal/fault.js';
import type { Usage } from '../../transcript/reply.js';
import type { MachineEvent } from '../events.js';

/** Where servers put the window's size, and the tokens that they hold back for the reply. */
const LIMIT = [
  /(?:>|must be <=?|less than) (\d{3,})/,
  /(\d{3,}) (?:tokens )?maximum/,
  /\[1, ?(\d{3,})\]/,
  /(?:maximum [a-z' ]{0,40}|context (?:size|length|window)(?: is| of)?(?: only)?|limit(?: of| is)?)[:( ]+(\d{3,})/i,
];
const RESERVED = /(\d+) (?:in the (?:completion|output)|output tokens|`max_new_tokens`)|\+ (\d+) >/;
const SENT = /(\d{3,}) (?:input |prompt )?tokens|token count \(?(\d{3,})/g;

/** What a server has let us know, in tokens: how many a prompt may have, and how many this one had. */
export interface Overflow {
  limit?: number;
  sent?: number;
}

/** The overflow that ended a model call, if one did. */
export function overflowIn(event: MachineEvent, windowTokens: number): Overflow | undefined {
  if (event.type === 'xstate.done.actor.callModel') {
    const { finishReason, usage } = event.output ?? {};
    if (!usage || usage.promptTokens < usage.completionTokens) return undefined;
    // llama-server calls such a reply complete in two of its styles, so there only a known window shows the cut.
    const isCut = finishReason === 'length' ? metWindow(usage, windowTokens) : usage.totalTokens === windowTokens;
    return isCut ? { limit: usage.totalTokens } : undefined;
  }
  const error = errorIn(event);
  const { code, message } = toFault(error);
  return code === 'context_overflow' && !isHookFault(error) ? readOverflow(message) : undefined;
}

/**
 * Some servers take a prompt that only just fits, and cut the reply off at the window's end, in the same words as at
 * the output limit. Both limits are round numbers, so the count that is round tells which was met.
 */
function metWindow({ completionTokens, totalTokens }: Usage, windowTokens: number): boolean {
  const isRoundWindow = totalTokens > 1000 && ((totalTokens + 1) % 256 <= 1 || totalTokens % 1000 === 0);
  const isRoundLimit = completionTokens % 50 === 0 || completionTokens % 64 === 0;
  return totalTokens + 1 >= windowTokens || (isRoundWindow && !isRoundLimit);
}

export function readOverflow(message: string): Overflow {
  const text = message.replace(/(?<=\d),(?=\d{3}\b)/g, '');
  const window = Number(LIMIT.map((pattern) => pattern.exec(text)?.[1]).find(Boolean));
  if (!window) return {};
  const [, completion, added] = RESERVED.exec(text) ?? [];
  const reserved = Number(completion ?? added ?? 0);
  if (reserved > 0) return { limit: reserved < window ? window - reserved : window };
  const sent = [...text.matchAll(SENT)].map(([, before, after]) => Number(before ?? after)).find((n) => n > window);
  return sent ? { limit: window, sent } : { limit: window };
}
