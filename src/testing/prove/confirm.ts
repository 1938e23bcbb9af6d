import { type Rule, toRules } from '../../rules/rule.js';
import type { ExploreOptions } from '../explore/options.js';
import { replay } from '../explore/replay.js';
import { testOf } from '../explore/test-source.js';
import { isDone } from '../invariants/claims.js';
import { InvariantError, type Trace } from '../invariants/index.js';
import type { Subject } from '../world/build.js';
import type { Scenario } from '../world/scenario.js';
import { SoulError } from '../world/soul-error.js';
import { ProofError } from './proof-error.js';
import { movesIn, type Path } from './search.js';
import { stage, turnOf } from './staging.js';
import { standingsAt, storyOf } from './wording.js';

/** A path that the search holds against a claim. With no claim, it leads to a dead end. */
export interface Suspect {
  path: Path;
  claim?: Rule;
}

/** Plays a suspect on the real machine. The error is `unproved` unless the machine does as the search foretold. */
export async function confirm(given: ExploreOptions, subject: Subject, { path, claim }: Suspect): Promise<ProofError> {
  const fear = claim ? `break the claim "${claim.name}"` : 'reach a state from which it cannot finish';
  const unproved = (obstacle: string, scenario: Scenario): ProofError => {
    const doubt = `Unproved: the rules would let a run ${fear} as follows, but the real machine did not confirm it.`;
    return new ProofError(`${doubt} ${obstacle}\n\n${storyOf(path)}`, {
      kind: 'unproved',
      claim: claim?.name,
      scenario,
    });
  };
  const moves = movesIn(path);
  const { scenario, isFaithful } = await stage(given, moves, subject).catch((error: unknown) => {
    if (!(error instanceof SoulError)) throw error;
    const { message } = new SoulError(error.reason, 'while the scenario was being confirmed');
    throw unproved(message, { turns: moves.map((move) => turnOf(move, subject)) });
  });
  // A rule's state outlasts a run in a thread, so one run's limit on turns is no defence.
  const needed = (scenario.turns?.length ?? 0) + (claim ? 0 : 1);
  const maxTurns = needed > subject.bounds.maxTurns ? needed : undefined;
  const options = maxTurns ? { ...given, options: { ...given.options, maxTurns } } : given;
  const played = await replay(options, scenario).catch((error: unknown) => {
    if (error instanceof InvariantError) return error;
    throw error;
  });
  const found = { claim: claim?.name, scenario };
  const test = testOf({
    title: claim ? `keeps ${claim.name}` : 'can still finish',
    scenario,
    options: maxTurns ? `{ ...options, options: { ...options.options, maxTurns: ${maxTurns} } }` : undefined,
    mustFinish: !claim,
  });

  if (played instanceof InvariantError) {
    const { invariant, finding, trace } = played;
    // Anything else that breaks is one of the loop's own promises.
    if (!claim || invariant !== toRules([claim.machine])[0]?.name) throw played;
    const message = `The claim "${claim.name}" is broken: ${finding}.\n\n${storyOf(path)}`;
    return new ProofError(message, { kind: 'brokenClaim', ...found, test, trace });
  }
  if (!claim && isFaithful && !isDone(played.steps)) {
    const message =
      `The run cannot finish once ${standingsAt(path)}. ` +
      `Give the rules a way out, or set allowDeadEnds if the run should stop there.\n\n${storyOf(path)}`;
    return new ProofError(message, { kind: 'deadEnd', ...found, test, trace: played });
  }
  return unproved(obstacleIn(played), scenario);
}

function obstacleIn({ steps }: Trace): string {
  const advice = 'A proof cannot rely on that. State it as a rule, or give `calls` and a `context` that get past it.';
  for (const step of steps) {
    if (step.type === 'denial')
      return `${step.guardrail} denied ${step.name}: ${JSON.stringify(step.reason)}. ${advice}`;
    if (step.type === 'ending' && step.status !== 'pending' && step.cause) {
      return `The run stopped with the cause "${step.cause}". A proof relies on no budget, so state that limit as a rule.`;
    }
  }
  return 'Its calls did not start and end in that order, as when an approval holds one back. Keep them apart with a rule.';
}
