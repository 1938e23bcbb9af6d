import type { LoopOptions } from '../../runtime/options.js';
import { anAgentUnderTest } from '../agent-under-test.js';
import { ledgers } from '../coverage/path-coverage.js';
import { reachOf } from '../coverage/reach.js';
import { watchForState } from '../watch-guardrails.js';
import { World } from '../world/world.js';
import { play } from './play.js';
import { profileOf } from './profile.js';
import { type Route, search } from './search.js';
import { type LoopPath, type LoopPathsOptions, REAL_PARTS } from './types.js';

const someLoopPathsOptions = anAgentUnderTest(REAL_PARTS, {});

/**
 * Walks an agent's own machine, and gives scenarios that together take every transition that it can reach.
 * The model is scripted, and so is each other part that `real` does not name.
 *
 * @example
 * for (const path of await loopPaths({ agent, toolkit, calls })) it(path.description, () => path.run());
 */
export async function loopPaths(given: LoopPathsOptions): Promise<LoopPath[]> {
  someLoopPathsOptions(given, 'loopPaths');
  const { onRuling, assertStateless } = watchForState(given);
  const world = await new World({ ...given, onRuling, real: [], skipsWire: true }).open();
  checkRealParts(given, world.subject.options);
  const profile = await profileOf({ ...given, onRuling }, world.subject);
  const routes = await search(world, profile).finally(assertStateless);
  const reach = await reachOf(given, profile, routes);
  const seen = new Map<string, number>();

  return routes.map((route): LoopPath => {
    const { status, cause, steps } = route;
    const words = describe(route);
    const count = (seen.get(words) ?? 0) + 1;
    seen.set(words, count);
    const description = count > 1 ? `${words} (${count})` : words;
    const summary = {
      description,
      status,
      cause,
      commands: [...new Set(steps.flatMap(({ move }) => move.command ?? []))],
    };
    const visited = new Set<string>();
    const path: LoopPath = {
      ...summary,
      async run(options = {}) {
        const played = await play(given, { ...summary, steps }, options);
        for (const id of played.visited) visited.add(id);
        return played.outcome;
      },
    };
    ledgers.set(path, { reach, visited });
    return path;
  });
}

function describe({ status, cause, story }: Route): string {
  return `${status}${cause && status !== 'pending' ? ` (${cause})` : ''}: ${story.join('; ') || 'the run starts'}`;
}

function checkRealParts({ real = [], options }: LoopPathsOptions, inForce: LoopOptions): void {
  const sender = (['provider', 'client'] as const).find((way) => real.includes('fetch') && options?.[way]);
  if (sender) throw new TypeError(`options.${sender} has no fetch to run; remove "fetch" from \`real\`.`);
  const absent = (['store', 'waitFor'] as const).find((part) => real.includes(part) && !inForce[part]);
  if (absent) throw new TypeError(`\`real\` names "${absent}", but there is no options.${absent}; pass it.`);
}
