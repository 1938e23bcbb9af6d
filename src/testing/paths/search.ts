import type { Outcome } from '../../domain/outcome.js';
import type { Cue } from '../world/gates.js';
import { mishapIn, type Turn } from '../world/turn.js';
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

type OnChoice = (steps: Route['steps'], moves: Move[]) => void;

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
    const onChoice: OnChoice = (steps, [_ordinary, ...others]) => {
      for (const move of others) {
        const key = `${move.mixes ? situationOf(world) : placeOf(world)} ${move.kind ?? move.says}`;
        if (!tried.has(key)) beginnings.push([...steps.map((step) => step.move), move]);
        tried.add(key);
      }
    };
    routes.push(await follow(await world.open(), profile, beginning, onChoice).finally(() => world.kill()));
  }
  return withoutRedundant(routes);
}

async function follow(world: World, profile: Profile, beginning: Move[], onChoice: OnChoice): Promise<Route> {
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
  if (!gate) return undefined;
  const quietly = (cue: Cue): Move => opening(gate.actor, { says, cue, isQuiet: true });
  if (gate.actor === 'callModel' && beats.length > 0) return quietly({ turn: beats.shift() as Turn });
  const mishap = mishapIn(world.turn, gate);
  return mishap && quietly(mishap);
}

/** What keeps the search finite: it leaves out the transcript and every counter, since streaks spend the budgets. */
function situationOf({ state, snapshot, gates, requests }: World): string {
  const actors = gates.waiting.map(({ actor }) => actor);
  if (actors.includes('journal')) return `${state} saving`;
  const stages = snapshot.context.calls.map(({ stage }) => stage);
  return JSON.stringify([state, actors.toSorted(), stages, requests.map(({ kind }) => kind)]);
}

/** The first run is the plain one, and stays. Any other must show something that the rest do not. */
function withoutRedundant(routes: Route[]): Route[] {
  const kept = new Set(routes);
  for (const route of routes.slice(1).reverse()) {
    kept.delete(route);
    const others = [...kept];
    if ([...route.goals].some((goal) => !others.some(({ goals }) => goals.has(goal)))) kept.add(route);
  }
  return routes.filter((route) => kept.has(route));
}
