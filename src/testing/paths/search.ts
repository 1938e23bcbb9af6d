import type { Outcome } from '../../domain/outcome.js';
import { callIn, mishapIn, type Turn } from '../world/turn.js';
import type { World } from '../world/world.js';
import { type Move, movesIn, opening, openingMoves, placeOf, REFUSAL, STEERING } from './moves.js';
import type { Beat } from './option.js';
import type { Profile } from './profile.js';
import { Walk } from './walk.js';

/** Far more than the longest streak needs, so that only a run which goes round in circles gets there. */
const MOST_STEPS = 100_000;

/** A run that the search has made. */
export interface Route extends Pick<Outcome, 'status' | 'cause'> {
  /** Each move, and how the run stood after it. */
  steps: { move: Move; gist: string }[];
  story: string[];
  /** What it shows: the states and transitions that it takes, the moves that it makes in each state, and its ending. */
  goals: Set<string>;
}

/**
 * Few runs that together take every transition, make every move and reach every ending that the search finds. Each
 * run makes some given moves and then ordinary ones. Each other move that it could have made begins a later run.
 */
export async function search(world: World, profile: Profile): Promise<Route[]> {
  const beginnings = openingMoves(profile).map((move) => [move]);
  const tried = new Set<string>();
  const routes: Route[] = [];
  // An array's iterator visits what is added on the way, so the shorter beginnings come first.
  for (const beginning of beginnings) {
    const route = await follow(await world.open(), profile, beginning, (steps, moves) => {
      const situation = situationOf(world);
      for (const [index, move] of moves.entries()) {
        const key = `${move.mixes ? situation : placeOf(world)} ${move.kind ?? move.says}`;
        if (index > 0 && !tried.has(key)) beginnings.push([...steps.map((step) => step.move), move]);
        if (index > 0) tried.add(key);
      }
    }).finally(() => world.kill());
    routes.push(route);
  }
  return withoutRedundant(routes);
}

async function follow(
  world: World,
  profile: Profile,
  beginning: Move[],
  onChoice: (steps: Route['steps'], moves: Move[]) => void,
): Promise<Route> {
  const walk = new Walk(world);
  const { says, streak, branches, isProbe } = beginning.at(-1) as Move;
  const beats = [...(streak ?? [])];
  const steps: Route['steps'] = [];
  const story: string[] = [];
  const goals: string[] = [];

  const next = (): Move => {
    const moves = movesIn(world, profile);
    if (!streak || branches) onChoice(steps, moves);
    return (streak && nextInStreak(world, moves, beats, says)) ?? (moves[0] as Move);
  };
  for (let move = beginning[0] as Move; move.make; move = beginning[steps.length] ?? next()) {
    // A streak's own words stand for all that follows.
    if (!move.isQuiet && !(streak && steps.length >= beginning.length)) {
      story.push(move.says);
      if (!move.isProbe) goals.push(`${world.actor && placeOf(world)}: ${move.says}`);
    }
    await walk.make(move);
    steps.push({ move, gist: walk.gist });
    const denials = walk.emitted.flatMap((event) => (event.type === 'denial' ? `${event.guardrail} denies it` : []));
    story.push(...new Set(denials));
    if (isProbe && denials.length > 0) beats.length = 0;
    if (steps.length > MOST_STEPS) throw new Error(`A run never ends when ${story.slice(0, 5).join('; ')}.`);
  }
  const { status, cause } = walk.outcome as Outcome;
  return { steps, story, status, cause, goals: new Set([...goals, ...world.visited, `ends ${status} ${cause}`]) };
}

/** The move that a streak's next beat, or the turn under way, asks for in place of the ordinary one. */
function nextInStreak(world: World, moves: Move[], beats: Beat[], says: string): Move | undefined {
  const ofKind = (kind: string): Move | undefined => moves.find((move) => move.kind === kind);
  if (world.turn.answer === 'refused' && world.snapshot.context.signOff) return ofKind(REFUSAL);
  if (beats[0] === 'message') return beats.shift() && ofKind(STEERING);
  const gate = world.gates.waiting.find(({ actor }) => actor === moves[0]?.actor);
  const turn = gate?.actor === 'callModel' ? (beats.shift() as Turn | undefined) : undefined;
  // A call whose result the streak gives needs no words of its own.
  const given = callIn(world.turn, gate?.input?.id)?.result === undefined ? undefined : {};
  const cue = turn ? { turn } : gate && (mishapIn(world.turn, gate) ?? given);
  return gate && cue && opening(gate.actor, { says, cue, isQuiet: true });
}

/** What keeps the search finite: it leaves out the transcript and every counter, since streaks spend the budgets. */
function situationOf({ state, snapshot, gates, requests }: World): string {
  const actors = gates.waiting.map(({ actor }) => actor);
  if (actors.includes('journal')) return `${state} saving`;
  const stages = snapshot.context.calls.map(({ stage }) => stage);
  return JSON.stringify([state, actors.toSorted(), stages, requests.map(({ kind }) => kind)]);
}

/** A run stays only if it shows something that no other does. The longer ones go first, and the plain first one stays. */
function withoutRedundant(routes: Route[]): Route[] {
  const kept = new Set(routes);
  for (const route of routes.slice(1).reverse()) {
    kept.delete(route);
    const others = [...kept];
    if ([...route.goals].some((goal) => !others.some(({ goals }) => goals.has(goal)))) kept.add(route);
  }
  return routes.filter((route) => kept.has(route));
}
