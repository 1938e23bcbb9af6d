import type { Outcome, RunResult } from '../../domain/outcome.js';
import type { PendingRequest } from '../../domain/pending.js';
import { visible } from '../../internal/text.js';
import type { Budget } from '../../machines/budgets/context.js';
import { canGoOnAfter } from '../../machines/resuming/context.js';
import { questionsOf, showRequest } from './requests.js';
import type { Screen } from './screen.js';
import { counted, oneLine, shellWord } from './text.js';

interface Circumstances {
  /** Unknown for a run that had ended before. */
  isVerified: boolean | undefined;
  budget: Budget;
  /** The words after a subcommand that name this run. */
  runArgs: string[];
}

/** Says how a run ended, what can be done next, and last what it spent. */
export function showEnding(outcome: Outcome, screen: Screen, { isVerified, budget, runArgs }: Circumstances): void {
  const line = (subcommand: string): string => `${program()} ${subcommand} ${runArgs.map(shellWord).join(' ')}`;
  const spent = spendingOf(outcome.result);
  if (outcome.status === 'done') {
    const how = isVerified ? `verified on attempt ${outcome.attempts}` : 'with no --verify to check it';
    screen.say(`To follow up: ${line('continue')} 'MESSAGE'`, 'dim');
    return screen.say(`Done, ${isVerified === undefined ? 'as before' : how} (${spent}).`, 'green');
  }
  if (outcome.status === 'pending') {
    showWaiting(outcome.requests, screen, line('resume'));
  } else {
    // A verdict's further lines were shown when it was given.
    const why =
      outcome.status === 'error' ? `Error: ${outcome.stoppedBy}` : `Incomplete: ${firstLine(outcome.stoppedBy)}`;
    screen.say(why, 'red');
    const advice = adviceAfter(outcome, budget, line);
    if (advice) screen.say(`To go on:\n  ${advice}`);
  }
  screen.say(`Spent ${spent}.`);
}

function spendingOf({ turns, toolCallCount, usage }: RunResult): string {
  const { totalTokens, promptTokens, cachedTokens = 0, cost } = usage;
  const cached = `${Math.round((100 * cachedTokens) / (promptTokens || 1))}% of the input cached`;
  const price = cost === undefined ? [] : [`cost ${Number(cost.toPrecision(3))}`];
  return [
    counted(turns, 'turn'),
    counted(toolCallCount, 'tool call'),
    counted(totalTokens, 'token'),
    cached,
    ...price,
  ].join(', ');
}

/** A line that gets further than the run did. To resume as it is would meet the same budget or the same overflow. */
function adviceAfter(
  { cause, error, result }: Outcome,
  budget: Budget,
  line: (subcommand: string) => string,
): string | undefined {
  const twice = (flag: string, limit = 0, spent = 0): string =>
    `${line('resume')} --${flag} ${2 * Math.max(limit, spent) || 1}`;
  switch (cause) {
    case 'maxTurns':
      return twice('max-turns', budget.maxTurns);
    case 'maxTokens':
      return twice('max-tokens', budget.maxTokens, result.usage.totalTokens);
    case 'maxToolCalls':
      return twice('max-tool-calls', budget.maxToolCalls);
    case 'maxWallMs':
      return twice('max-wall-ms', budget.maxWallMs);
    case 'maxCost':
      return twice('max-cost', budget.maxCost, Math.ceil((result.usage.cost ?? 0) * 100) / 100);
    case 'stuck':
    case 'completion':
    case 'outputLength':
      return `${line('continue')} 'MESSAGE'`;
    default:
      return canGoOnAfter(cause) && error?.code !== 'context_overflow' ? line('resume') : undefined;
  }
}

function firstLine(text: string): string {
  return oneLine(text.split('\n', 1)[0] ?? '', 400).replace(/ Its output:$/, '');
}

function showWaiting(requests: PendingRequest[], screen: Screen, resume: string): void {
  screen.say('Pending: the run waits for an answer.', 'yellow');
  for (const request of requests) {
    screen.say(`\n${showRequest(request)}`);
    if (requests.length > 1) screen.say(`  (for this one alone, add --request ${visible(shellWord(request.id))})`);
  }
  const replies = [
    ...(requests.some((request) => !questionsOf(request)) ? ['--approve'] : []),
    ...(requests.some(questionsOf) ? ["--answer 'TEXT'"] : []),
    '--refuse',
  ];
  screen.say(`\nTo go on, run one of:\n${replies.map((reply) => `  ${resume} ${reply}`).join('\n')}`);
}

/** A command that npm started is not on the user's own PATH. `--no` keeps npx from fetching a package of that name. */
function program(): string {
  return process.env.npm_command ? 'npx --no loopchart' : 'loopchart';
}
