import type { Outcome } from '../../domain/outcome.js';
import type { PendingRequest } from '../../domain/pending.js';
import { visible } from '../../internal/text.js';
import { isResumableAfter } from '../resumable.js';
import { questionsOf, showRequest } from './requests.js';
import type { Screen } from './screen.js';
import { counted, oneLine, shellWord } from './text.js';

interface Circumstances {
  isVerified: boolean;
  /** The words after `loopchart` that resume this run. */
  resumeArgs: string[];
}

/** Says how a run ended, and what can be done next. */
export function showEnding(outcome: Outcome, screen: Screen, { isVerified, resumeArgs }: Circumstances): void {
  const { turns, toolCallCount, usage } = outcome.result;
  const spent = `${counted(turns, 'turn')}, ${counted(toolCallCount, 'tool call')}, ${counted(usage.totalTokens, 'token')}`;
  const resume = `${program()} ${resumeArgs.map(shellWord).join(' ')}`;
  if (outcome.status === 'pending') return showWaiting(outcome.requests, screen, resume);
  if (outcome.status === 'done') {
    const how = isVerified ? `verified on attempt ${outcome.attempts}` : 'with no --verify to check it';
    return screen.say(`Done, ${how} (${spent}).`, 'green');
  }
  // A verdict's further lines were shown when it was given.
  const why = outcome.status === 'error' ? outcome.stoppedBy : firstLine(outcome.stoppedBy);
  screen.say(`${outcome.status === 'error' ? 'Error' : 'Incomplete'} (${spent}): ${why}`, 'red');
  if (isResumableAfter(outcome.cause)) screen.say(`To go on:\n  ${resume}`);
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
