// What can happen to a run follows from the actors that wait, the open requests and the timers, and never from a
// state's name. An actor with no entry in `BY_ACTOR` goes on or fails.
import type { PendingRequest } from '../../domain/pending.js';
import { type Fields, isSameJson } from '../../internal/json.js';
import type { Cue, Gate } from '../world/gates.js';
import { EXPIRES_IN_MS } from '../world/stand-ins.js';
import { callIn } from '../world/turn.js';
import type { World } from '../world/world.js';
import { modelOptions, summaryOptions } from './model-options.js';
import { inWords, type Offer, type Option, resultOf } from './option.js';
import type { Profile } from './profile.js';
import type { PathCommand, PathDriver } from './types.js';

/** One thing that the world does to a run. It holds nothing of the run that it was found in, so any can replay it. */
export interface Move extends Omit<Option, 'cue'> {
  command?: PathCommand;
  /** It goes through the driver, as each command does. */
  isSent?: boolean;
  /** The actor whose work it lets through. */
  actor?: string;
  /** Absent if the path ends here. */
  make?: (world: World, driver: PathDriver) => unknown;
}

export const REFUSAL = 'answer false';
export const STEERING = 'message';

const BY_ACTOR: Record<string, (gate: Gate, profile: Profile, world: World) => Offer<Option>[]> = {
  callModel: (_, profile, world) => modelOptions(profile, world),
  summarize: (_, profile) => summaryOptions(profile),
  runTool: toolOptions,
  runMember: toolOptions,
  runJob: (_, __, { state }) => [{ says: `the job ends in ${state}`, cue: {} }],
  screenPrompt: () => [
    { says: 'the message passes', isQuiet: true, cue: {} },
    { says: 'an input guardrail denies the message', cue: { ok: false } },
    { says: 'screenPrompt itself fails', cue: { fault: 'breaks' } },
  ],
  verify: (_, { spec: { completion } }, world) =>
    completion?.verify
      ? [
          { says: 'the work verifies', cue: { ok: true } },
          { says: 'the work does not verify', cue: { ok: false } },
          { says: 'the verifier throws', cue: { fault: 'throws' } },
          { says: 'the verifier asks for a sign-off', cue: { fault: 'asks', expiresInMs: timeToAnswer(world) } },
        ]
      : [{ says: 'the work verifies', isQuiet: true, cue: {} }],
  journal: (_, __, { state }) => [
    { says: 'the store saves', isQuiet: true, cue: {} },
    { says: `the store fails in ${state}`, cue: { fault: 'throws' } },
  ],
  waitFor: ({ input }, _, world) => [
    ...[true, false].map((ok) => ({
      says: answerInWords(input.request as PendingRequest, ok, world),
      kind: `answer ${ok}`,
      cue: { ok },
    })),
    { says: 'waitFor throws', cue: { fault: 'throws' } },
  ],
};

export function openingMoves({ prompt, options }: Profile): Move[] {
  const start = (says: string, how: { stream?: true }): Move => ({
    says,
    isQuiet: !how.stream,
    command: 'run',
    make: (_, driver) => driver.run(prompt, how),
  });
  return [start('the run starts', {}), ...(options.stream ? [] : [start('the run streams', { stream: true })])];
}

/** The state, in words that tell its uses apart. */
export function placeOf({ state, snapshot, isPaused }: World): string {
  return isPaused && snapshot.context.signOff ? `${state} for a sign-off` : state;
}

/** All that can happen next. The first is the ordinary move, which leads towards an ending. */
export function movesIn(world: World, profile: Profile): Move[] {
  const { isPaused, snapshot, gates, clock, requests } = world;
  const place = placeOf(world);
  const end: Move = { says: 'the path ends', isQuiet: true };
  const restart: Move = {
    says: `the run restarts from a checkpoint of ${place}`,
    command: 'restart',
    make: restartRun,
  };
  if (snapshot.status === 'done') return snapshot.output.cause === 'store' ? [end] : [end, restart];

  // A write comes first, since the run may be waiting for it. A job outlasts other work, so it comes last.
  const rank = ({ actor }: Gate): number => Number(actor === 'runJob') - Number(actor === 'journal');
  const waiting = gates.waiting.toSorted((a, b) => rank(a) - rank(b));
  const isSaving = waiting[0]?.actor === 'journal';
  const firstOfEach = waiting.filter((gate) => gate === waiting.find(({ actor }) => actor === gate.actor));
  const work = (isSaving ? waiting.slice(0, 1) : firstOfEach).flatMap((gate) => workMoves(gate, profile, world));
  // `waitFor` is asked only once the run rests; until then an answer can only be sent.
  const request = isSaving || waiting.some(({ actor }) => actor === 'waitFor') ? undefined : requests[0];
  const answers = request ? [true, false].map((ok) => answerMove(request, ok, world)) : [];
  const offers: Offer<Move>[] = [
    ...answers.slice(0, isPaused ? 2 : 1),
    ...work,
    clock.next && timerMove(clock.next.event.type, place),
    { says: `a cancel comes in ${place}`, command: 'cancel', make: (_, to) => to.cancel?.() },
    steerMove(profile, world),
    isPaused && !isSaving && editMove(profile, world),
    !isSaving && restart,
    !isSaving && isPaused && !snapshot.context.signOff && !profile.options.waitFor && end,
  ];
  return offers.filter((offer) => !!offer);
}

function workMoves(gate: Gate, profile: Profile, world: World): Move[] {
  const { actor } = gate;
  const options = BY_ACTOR[actor]?.(gate, profile, world) ?? [
    { says: `${actor} finishes`, isQuiet: true, cue: {} },
    { says: `${actor} itself fails`, cue: { fault: 'breaks' } },
  ];
  return options.filter((option) => !!option).map((option) => opening(actor, option));
}

/** Lets the oldest work of this actor through, with this cue. */
export function opening(actor: string, { cue, ...move }: Option): Move {
  const make = (world: World): void => {
    const gate = world.gates.waiting.find((each) => each.actor === actor);
    if (!gate)
      throw new Error(
        `The run did not come to its ${actor}; guardrails and schemas must judge the same calls alike each time.`,
      );
    gate.open(cue);
  };
  return { ...move, actor, make };
}

function toolOptions({ actor, input }: Gate, { toolHook, bounds }: Profile, world: World): Offer<Option>[] {
  const { id, name } = input as { id: string; name: string };
  // With the same result each time, a run that is to spend its calls would be stuck first.
  const result = resultOf({ name: bounds.maxRepeats === undefined ? name : id });
  const expiresInMs = timeToAnswer(world);
  const option = (kind: string, says: string, cue: Cue): Option => ({
    kind: `${actor} ${kind}`,
    says,
    cue: { result, ...cue },
  });
  // With one turn, a job can end only while another call of that turn runs.
  const isWorthTrying = world.snapshot.context.calls.length === 1 || bounds.maxTurns === 1;
  const mayStartJob =
    isWorthTrying && actor === 'runTool' && !world.gates.waiting.some((gate) => gate.actor === 'runJob');
  return [
    option('returns', `${name} returns`, {}),
    option('throws', `${name} throws`, { fault: 'throws' }),
    !hasAsked(input) && { ...option('asks', `${name} asks a question`, { fault: 'asks', expiresInMs }), mixes: true },
    mayStartJob && { ...option('job', `${name} starts a job`, { fault: 'startsJob' }), mixes: true },
    !!toolHook && option('hook', `the ${toolHook} hook throws`, { fault: 'hookThrows' }),
    option('breaks', `the actor of ${name} fails`, { fault: 'breaks' }),
  ];
}

/** It ends before any deadline, which would otherwise keep a request from ever expiring. */
function timeToAnswer({ clock }: World): number {
  return Math.min(EXPIRES_IN_MS, ((clock.next?.at ?? Infinity) - clock.now) / 2);
}

function hasAsked({ grants = [] }: Fields): boolean {
  return (grants as { request: PendingRequest }[]).some(({ request }) => request.kind !== 'approval');
}

function answerInWords({ id, call, kind }: PendingRequest, ok: boolean, { isPaused }: World): string {
  if (call.id === id) return `the sign-off is ${ok ? 'granted' : 'refused'}`;
  const verb = kind === 'approval' ? 'approved' : 'answered';
  return `${call.name} is ${ok ? verb : 'refused'}${isPaused ? '' : ' while another call runs'}`;
}

function answerMove(request: PendingRequest, ok: boolean, found: World): Move {
  return {
    says: answerInWords(request, ok, found),
    kind: `answer ${ok}`,
    command: 'answer',
    // A request's id holds the run's, which differs from run to run.
    make: ({ requests }, driver) => driver.answer?.({ id: requests[0]?.id ?? '', ok }),
  };
}

/** It is no command, so that every driver can play it. */
function steerMove({ prompt }: Profile, found: World): Move {
  return {
    says: `a message comes in ${placeOf(found)}`,
    kind: STEERING,
    mixes: found.snapshot.context.calls.length > 1,
    isSent: true,
    make: ({ actor }, driver) => (driver.steer ? driver.steer(prompt) : actor?.send({ type: 'message', prompt })),
  };
}

/** Gives another sample's arguments, a denied one's if it can. A driver may have no way to, so the actor is told. */
function editMove({ samples }: Profile, found: World): Offer<Move> {
  const own = callIn(found.turn, found.requests[0]?.call.id);
  const others = samples.filter(({ name, args }) => name === own?.name && !isSameJson(args ?? {}, own.args ?? {}));
  const edit = others.find(({ deniedBy }) => deniedBy) ?? others.find(({ starts }) => starts);
  const make: Move['make'] = ({ actor, requests }) =>
    actor?.send({ type: 'answer', answer: { id: requests[0]?.id ?? '', ok: true, args: edit?.args ?? {} } });
  return edit && { says: `the answer changes the call to ${inWords(edit)}`, kind: 'edit', make };
}

function timerMove(event: string, state: string): Move {
  const delay = /^xstate\.after\.([^.]+)/.exec(event)?.[1];
  const says = event === 'deadline' ? `the time runs out in ${state}` : `the ${delay ?? event} timer fires`;
  return { says, isQuiet: !!delay, make: ({ clock }) => clock.fireNext() };
}

function restartRun(world: World, driver: PathDriver): unknown {
  const { checkpoint } = world;
  world.kill();
  return driver.restart?.(checkpoint);
}
