import { Opaque } from '../../internal/opaque.js';
import { randomId } from '../../internal/random-id.js';
import { readHistory } from '../../transcript/history.js';
import { readLog } from '../../transcript/log.js';
import type { LoopContext } from '../context.js';
import { CONTEXT_PARTS } from '../context-parts.js';
import type { ResumeInput, StartInput } from '../events.js';
import { restoredContext } from '../saving/restore.js';
import { openScope, type Provisions } from '../scope.js';
import { anInput, aResumeInput } from './input.js';

/** A machine may have provisions of its own. A chart that agents share gets them with its input. */
export function initialContext(input: StartInput, own: Provisions | undefined): LoopContext {
  (input.checkpoint === undefined ? anInput : aResumeInput)(input, 'input');
  const scope = openScope({ ...own, ...input.provisions?.value } as Provisions);
  if (input.context !== undefined) scope.context = input.context;
  // With a prompt, `startRun` reads the history.
  const history = input.history === undefined || 'prompt' in input ? [] : readHistory(input.history, 'history');
  const fresh: LoopContext = Object.assign(
    { agent: scope.policy.shape.agent, runId: input.runId ?? randomId(), scope: new Opaque(scope) },
    readLog(history.map((message) => ({ type: 'history', message }))).transcript,
    ...CONTEXT_PARTS.map((part) => part.fresh(scope)),
  );
  fresh.seq = scope.after?.seq ?? 0;
  fresh.model = input.model ?? fresh.model;
  fresh.stream = input.stream ?? fresh.stream;
  return withFastShape(input.checkpoint === undefined ? fresh : restoredContext(fresh, input as ResumeInput));
}

/**
 * XState copies the context key by key, and V8 turns an object that gains this many keys that way into a slow
 * dictionary, unless it has seen the shape before. Building it from entries shows it the shape.
 */
function withFastShape(context: LoopContext): LoopContext {
  return Object.fromEntries(Object.entries(context)) as unknown as LoopContext;
}
