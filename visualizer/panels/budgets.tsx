import type { ReactElement } from 'react';
import type { Step } from '../model/run.js';
import { amount, cost, duration } from './format.js';

/** What the run has spent at this step, against its bounds. `now` is the time there. */
export function Budgets({ step: { context }, now }: { step: Step; now: number }): ReactElement | undefined {
  const { bounds, usage, wallMs = 0, workingSince, turns = 0 } = context;
  if (!bounds) return undefined;
  const tokens = usage?.totalTokens || (turns > 0 ? undefined : 0);
  const meters = [
    ['Attempts', context.attempts, bounds.maxAttempts, amount],
    ['Turns', context.turnsThisAttempt, bounds.maxTurns, amount],
    ['Tokens', tokens, bounds.maxTokens, amount],
    ...(usage?.cachedTokens ? [['Cached', usage.cachedTokens, undefined, amount] as const] : []),
    ...(usage?.cost || bounds.maxCost ? [['Cost', usage?.cost ?? tokens, bounds.maxCost, cost] as const] : []),
    ['Calls', context.callsRun, bounds.maxToolCalls, amount],
    ['Time', wallMs + Math.max(0, now - (workingSince ?? now)), bounds.maxWallMs, duration],
  ] as const;
  return (
    <dl className="budgets">
      {meters.map(([label, spent, limit, show]) => (
        <div key={label} title={show === amount && spent !== undefined ? `${spent} so far` : undefined}>
          <dt>{label}</dt>
          <dd>
            {spent === undefined ? 'unknown' : show(spent)}
            {limit !== undefined && ` / ${show(limit)}`}
            {limit !== undefined && <progress aria-label={`${label} spent`} value={spent ?? 0} max={limit || 1} />}
          </dd>
        </div>
      ))}
    </dl>
  );
}
