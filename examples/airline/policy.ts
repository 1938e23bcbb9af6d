import { agent, guardrailFor, type RuleEvent, rule } from 'loopchart';
import { type AnyStateMachine, assign, createMachine, setup } from 'xstate';
import * as tools from './tools.js';

const { book, changes, compensate, getReservation, getUser, setBags, setFlights, setPassengers, transfer, writes } =
  tools;

// #region lookUp
const lookUpFirst = rule.requires(changes, { after: getReservation, key: 'reservation_id' });
// #endregion

const knowTheCustomer = rule.requires([book, compensate], { after: getUser, key: 'user_id' });

const handsOff = rule.never(writes, { after: transfer });

// A rule cannot tell a yes from a no. It can tell that the customer has had the chance to say either.
const askFirst = createMachine({
  id: 'ask first',
  description: 'Tell the customer what you will do, and wait for their reply, before you change anything.',
  initial: 'silent',
  states: {
    silent: { on: { 'loop.answer': 'asked' } },
    asked: { on: { 'loop.message': 'answered' } },
    answered: { on: Object.fromEntries(writes.map(({ name }) => [name, 'answered'])) },
  },
});

interface Reservation {
  reservation_id: string;
  cabin: string;
  flights: { flight_number: string; date: string }[];
  passengers: unknown[];
  total_baggages: number;
}

type Permits = (wanted: Reservation, known: Reservation) => boolean;

/** A rule that holds a change to the reservation as it was last seen. One that was never seen is `lookUpFirst`'s to deny. */
function comparing(id: string, description: string, { name }: { name: string }, permits: Permits): AnyStateMachine {
  return setup({
    types: {} as { context: { seen: Record<string, Reservation> }; events: RuleEvent<Reservation> },
    guards: {
      isPermitted({ context: { seen }, event: { args } }) {
        const known = seen[args.reservation_id];
        return !known || permits(args, known);
      },
    },
    actions: {
      remember: assign(({ context, event }) => ({
        seen: { ...context.seen, [event.args.reservation_id]: JSON.parse(event.output ?? '') as Reservation },
      })),
    },
  }).createMachine({
    id,
    description,
    context: { seen: {} },
    initial: 'watching',
    states: {
      watching: {
        on: {
          [`${getReservation.name}.done`]: { actions: 'remember' },
          [`${name}.done`]: { actions: 'remember' },
          [name]: { guard: 'isPermitted', target: 'watching' },
        },
      },
    },
  });
}

const routeOf = ({ flights }: Reservation): string =>
  flights
    .map(({ flight_number, date }) => `${date} ${flight_number}`)
    .sort()
    .join();

const basicKeepsItsFlights = comparing(
  'basic economy keeps its flights',
  'A basic economy trip may move to another cabin, but not to other flights.',
  setFlights,
  (wanted, known) => known.cabin !== 'basic_economy' || routeOf(wanted) === routeOf(known),
);

const bagsAreOnlyAdded = comparing(
  'bags are only added',
  'Checked bags cannot be taken off a reservation.',
  setBags,
  (wanted, known) => wanted.total_baggages >= known.total_baggages,
);

const partyKeepsItsSize = comparing(
  'the party keeps its size',
  'A passenger may be replaced, but nobody can be added or dropped.',
  setPassengers,
  (wanted, known) => wanted.passengers.length === known.passengers.length,
);

const partyLimit = guardrailFor(book, function partyLimit({ passengers }) {
  return passengers.length > 5 ? 'one booking holds five passengers or fewer' : 'allow';
});

const PAYMENT_LIMITS = { certificate: 1, credit_card: 1, gift_card: 3 };

const paymentMix = guardrailFor(book, function paymentMix({ payment_methods: payments }) {
  for (const [kind, most] of Object.entries(PAYMENT_LIMITS)) {
    const used = payments.filter(({ payment_id }) => payment_id.startsWith(kind)).length;
    if (used > most) return `this booking has ${used} payments by ${kind}, and the limit is ${most}`;
  }
  return 'allow';
});

export const airline = agent('airline', {
  uses: { tools: [getUser, getReservation, ...writes, transfer] },
  guardrails: [partyLimit, paymentMix],
  rules: [lookUpFirst, knowTheCustomer, handsOff, askFirst, basicKeepsItsFlights, bagsAreOnlyAdded, partyKeepsItsSize],
});
