import { assertEvent } from 'xstate';
import { type Fault } from '../../internal/fault.js';
import { wellFormed } from '../../internal/json.js';
import { safeFault, scrub } from '../../internal/secrets.js';
import { type LogEntry, readLog } from '../../transcript/log.js';
import { isSystem } from '../../transcript/message.js';
import type { Run } from '../../transcript/run.js';
import { recordAnswer } from '../approvals/actions.js';
import type { LoopContext } from '../context.js';
import type { RunInput } from '../events.js';
import { toLetter } from '../inbox/actions.js';
import type { Policy } from '../policy.js';
import { runIn, scopeOf } from '../scope.js';
import { stopOnFault } from '../stopping/actions.js';
import { act, applyOn, commit, forEach, type Update } from '../update.js';
import { anInput, checkRun, openingEvents } from './input.js';

function startRun(context: LoopContext, run: RunInput): Update {
  anInput(run, 'run');
  const scope = scopeOf(context);
  const { policy, branch } = scope;
  const { model = context.model, runId = context.runId, stream = context.stream } = run;
  const asked = { prompt: run.prompt, history: run.history ?? context.messages, model };
  const history = checkRun(asked, policy, branch !== undefined);
  if (run.context !== undefined) scope.context = run.context;
  const given = scrub(wellFormed(history), policy.secrets).map((message) => ({ type: 'history', message }) as const);
  const log: LogEntry[] = branch?.log ?? [...(scope.after?.log ?? given), { type: 'run', runId }];
  const before = readLog(log).transcript;
  const { systemPrompt: content, soulFault } = soulOf(policy, runIn({ ...context, runId, ...before }));
  const stopped = soulFault && stopOnFault('hook', { ...soulFault, hook: 'soul' }).set;
  // A thread's runs mostly share their system prompt, which is then logged once.
  const isNew = content && !(isSystem(before.messages[0]) && before.messages[0].content === content);
  const transcript = isNew
    ? readLog([...log, { type: 'system', message: { role: 'system', content } }]).transcript
    : before;
  const inbox = run.prompt === undefined ? [] : [toLetter(context, run.prompt, scope.messageId)];
  const turns = branch?.turns ?? 0;
  return {
    set: { runId, model, stream, inbox, turns, attempts: 1, startedAt: policy.now(), ...transcript, ...stopped },
  };
}

/** A run's system prompt, or why `soul` gave none. */
export function soulOf(
  { systemPrompt: soul, secrets }: Policy,
  run: Run,
): { systemPrompt?: string; soulFault?: Fault } {
  try {
    return { systemPrompt: scrub(wellFormed(typeof soul === 'function' ? soul(run) : soul), secrets) };
  } catch (error) {
    return { soulFault: safeFault(error, secrets) };
  }
}

export const startingActions = {
  /** Takes in the answers that came with a checkpoint, and raises the events that the input stands for. */
  begin: act(({ context, event, enqueue }) => {
    assertEvent(event, 'xstate.init');
    const { input = {} } = event;
    // A member's answers reached its lead in time, however long it has since had to wait for its turn.
    const at = scopeOf(context).leads && -Infinity;
    const answered = forEach(context, input.answers ?? [], (before, answer) => recordAnswer(before, answer, at));
    commit(context, answered, enqueue);
    for (const opening of openingEvents(input)) enqueue.raise(opening);
  }),
  startRun: applyOn('run', startRun),
};
