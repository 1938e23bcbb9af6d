import { rulebookOf } from '../../runtime/rulebook.js';
import { type ExploreOptions, someExploreOptions } from '../explore/options.js';
import type { SampleCall } from '../sample-calls.js';
import type { Subject } from '../world/build.js';
import { World } from '../world/world.js';
import { confirm, type Suspect } from './confirm.js';
import { Graph } from './graph.js';
import { ProofError } from './proof-error.js';
import { samplesFor } from './samples.js';
import { breaches, deadEnds, type Path, shortestPaths } from './search.js';
import { Outgrown, type ProofSettings, someSettings, withDefaults } from './settings.js';
import { assumptionsOf } from './wording.js';

/** What has been proved, and on what terms. */
export interface Proof {
  /** How many states the agent's rules can be in together. */
  states: number;
  /** The tools that could not start in any of them. Whatever a claim forbids of such a tool holds trivially. */
  neverAllowed: string[];
  /** How many of the states the run cannot finish from. It is 0 without `allowDeadEnds`. */
  deadEnds: number;
  /** The sample calls, with those that were made up. */
  calls: SampleCall[];
  /** What the proof took for granted, a sentence each. */
  assumptions: string[];
}

/** How many suspects are played for one claim, when a guardrail or a budget keeps stopping them. */
const MAX_SUSPECTS = 12;

/**
 * Visits every state that an agent's rules can reach over the sample calls. It rejects with a `ProofError` if a claim
 * can be broken, if the run can get to where it cannot finish, or if it cannot tell. It runs no model or tool.
 *
 * @example
 * await prove({ agent: releaser, toolkit, claims: [rule.requires('deploy', { after: 'test', resetBy: 'edit' })] });
 */
export async function prove(options: ExploreOptions, settings: ProofSettings = {}): Promise<Proof> {
  someExploreOptions(options, 'prove');
  someSettings(settings, 'settings');
  const given = { ...options, real: undefined, invariants: undefined };
  const { subject } = await new World(given).open();
  const { rules, toolkit } = subject;
  // Checked as rules are, since a claim about a tool that a member has too would not see all of its calls.
  const claims = rulebookOf(given.claims ?? [], toolkit.tools(), {})?.rules ?? [];
  const samples = await samplesFor(given, subject, [...rules, ...claims]);

  try {
    const graph = new Graph(subject, samples.possible, withDefaults(settings));
    await settle(given, subject, claims, (claim) => breaches(graph, claim));
    const paths = [...shortestPaths(graph)];
    const stuck = deadEnds(graph, paths);
    if (!settings.allowDeadEnds) await settle(given, subject, [undefined], () => stuck.values());
    return {
      states: paths.length,
      neverAllowed: toolkit.tools().flatMap(({ name }) => (canStart(name, graph, paths) ? [] : name)),
      deadEnds: stuck.length,
      calls: samples.all.map(({ written }) => written),
      assumptions: assumptionsOf(graph, samples, claims),
    };
  } catch (error) {
    throw error instanceof Outgrown ? new ProofError(`Unproved: ${error.message}`, { kind: 'unproved' }) : error;
  }
}

/** Throws the shortest finding that the real machine confirms. Failing that, it throws any doubt that is left. */
async function settle<Claim extends Suspect['claim']>(
  given: ExploreOptions,
  subject: Subject,
  claims: readonly Claim[],
  search: (claim: Claim) => Iterable<Path>,
): Promise<void> {
  let doubt: Error | undefined;
  let best: { error: ProofError; length: number } | undefined;
  for (const claim of claims) {
    let tried = 0;
    try {
      for (const path of search(claim)) {
        if (path.length >= (best?.length ?? Infinity)) break;
        // With its own claim alone, since the scenario may break another on the way.
        const error = await confirm({ ...given, claims: claim ? [claim.machine] : [] }, subject, { path, claim });
        if (error.kind === 'unproved') doubt ??= error;
        else best = { error, length: path.length };
        if (error.kind !== 'unproved' || ++tried === MAX_SUSPECTS) break;
      }
    } catch (error) {
      if (!(error instanceof Outgrown)) throw error;
      doubt ??= error;
    }
  }
  const thrown = best?.error ?? doubt;
  if (thrown) throw thrown;
}

function canStart(tool: string, graph: Graph, paths: readonly Path[]): boolean {
  return graph.moves.some(
    (move, index) =>
      move.type === 'call' &&
      move.sample.name === tool &&
      paths.some(({ position }) => graph.targetsOf(position)[index]),
  );
}
