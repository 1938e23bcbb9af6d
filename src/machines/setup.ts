import { setup } from 'xstate';
import type { Outcome } from '../domain/outcome.js';
import { approvalsGuards } from '../guards/approvals.js';
import { budgetsGuards } from '../guards/budgets.js';
import { callsGuards } from '../guards/calls.js';
import { compactionGuards } from '../guards/compaction.js';
import { completionGuards } from '../guards/completion.js';
import { fallbacksGuards } from '../guards/fallbacks.js';
import { inboxGuards } from '../guards/inbox.js';
import { jobsGuards } from '../guards/jobs.js';
import { modelGuards } from '../guards/model.js';
import { rulesGuards } from '../guards/rules.js';
import { savingGuards } from '../guards/saving.js';
import { stoppingGuards } from '../guards/stopping.js';
import type { LoopActors } from './actor-types.js';
import { approvalsActions } from './approvals/actions.js';
import { budgetsActions } from './budgets/actions.js';
import { callsActions } from './calls/actions.js';
import { vettingActions } from './calls/vetting.js';
import { compactionActions } from './compaction/actions.js';
import { completionActions, completionDelays } from './completion/actions.js';
import type { LoopContext } from './context.js';
import type { LoopEvent, MachineEvent, StartInput } from './events.js';
import { fallbacksActions } from './fallbacks/actions.js';
import { inboxActions } from './inbox/actions.js';
import { jobsActions } from './jobs/actions.js';
import { modelActions, modelDelays } from './model/actions.js';
import { rulesActions } from './rules/actions.js';
import { savingActions } from './saving/actions.js';
import { startingActions } from './starting/actions.js';
import { stoppingActions } from './stopping/actions.js';
import type { EndingMeta } from './stopping/endings.js';
import { teamActions } from './team/actions.js';

/** Merges the features. A host gives the actors that its charts can reach. */
export function setupLoop(actors: Partial<LoopActors>) {
  return setup({
    types: {} as {
      context: LoopContext;
      events: MachineEvent;
      emitted: LoopEvent;
      // XState drops `undefined` here, and would then demand an input; it keeps `void`.
      input: StartInput | void;
      output: Outcome;
      meta: EndingMeta;
    },
    actors: actors as LoopActors,
    delays: { ...modelDelays, ...completionDelays },
    guards: {
      ...modelGuards,
      ...fallbacksGuards,
      ...compactionGuards,
      ...callsGuards,
      ...approvalsGuards,
      ...completionGuards,
      ...budgetsGuards,
      ...inboxGuards,
      ...jobsGuards,
      ...rulesGuards,
      ...savingGuards,
      ...stoppingGuards,
    },
    actions: {
      ...startingActions,
      ...modelActions,
      ...fallbacksActions,
      ...compactionActions,
      ...vettingActions,
      ...callsActions,
      ...approvalsActions,
      ...completionActions,
      ...budgetsActions,
      ...inboxActions,
      ...jobsActions,
      ...teamActions,
      ...rulesActions,
      ...savingActions,
      ...stoppingActions,
    },
  });
}

/** A state of the chart. Checking against it catches a misspelt key or delay, which `createMachine` lets through. */
export type LoopState = Parameters<ReturnType<typeof setupLoop>['createStateConfig']>[0];

/** Changes each state that has none inside it. `path` is its name in a `state` event. */
export function mapLeafStates<States extends Record<string, LoopState>>(
  states: States,
  change: (state: LoopState, path: string) => LoopState,
  parent = '',
): States {
  const changed = Object.entries(states).map(([key, state]) => [
    key,
    state.states
      ? { ...state, states: mapLeafStates(state.states as States, change, `${parent}${key}.`) }
      : change(state, parent + key),
  ]);
  return Object.fromEntries(changed) as States;
}
