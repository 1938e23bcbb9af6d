import { type RuleEvent, rule } from 'loopchart';
import type { SampleCall } from 'loopchart/testing';
import { setup } from 'xstate';
import { book, cancel, getReservation, setBags, setFlights, setPassengers, transfer } from './tools.js';

const booked = [{ flight_number: 'LC1', date: '2030-01-01' }];
const other = [{ flight_number: 'LC2', date: '2030-01-01' }];
const basic = {
  reservation_id: 'BASIC',
  cabin: 'basic_economy',
  flights: booked,
  passengers: ['A'],
  total_baggages: 1,
};

/** A call that changes the sample reservation, and returns it as changed. */
function changing({ name }: { name: string }, change: Partial<typeof basic>): SampleCall {
  return { name, args: { reservation_id: 'BASIC', ...change }, result: { ...basic, ...change } };
}

/** The samples take each side of each condition. A tool with no sample gets one that is made up from its schema. */
export const calls: SampleCall[] = [
  { name: getReservation.name, args: { reservation_id: 'BASIC' }, result: basic },
  { name: cancel.name, args: { reservation_id: 'BASIC' } },
  { name: cancel.name, args: { reservation_id: 'UNSEEN' } },
  changing(setFlights, { cabin: 'economy', flights: booked }),
  changing(setFlights, { cabin: 'economy', flights: other }),
  changing(setBags, { total_baggages: 0 }),
  changing(setBags, { total_baggages: 2 }),
  changing(setPassengers, { passengers: ['B'] }),
  changing(setPassengers, { passengers: ['A', 'B'] }),
  { name: book.name, args: { user_id: 'sample', passengers: ['A'], payment_methods: [{ payment_id: 'gift_card_1' }] } },
];

// No one rule says this. It takes the look-up, so that the fare is known, and the rule about the fare.
const upgradeComesFirst = setup({
  types: {} as { events: RuleEvent<typeof basic> },
  guards: { keepsFlights: ({ event }) => event.args.flights[0]?.flight_number === 'LC1' },
}).createMachine({
  id: 'a basic economy trip gets other flights only after an upgrade',
  initial: 'basic',
  states: {
    basic: {
      on: { [setFlights.name]: { guard: 'keepsFlights', target: 'basic' }, [`${setFlights.name}.done`]: 'upgraded' },
    },
    upgraded: { on: { [setFlights.name]: 'upgraded' } },
  },
});

export const claims = [
  upgradeComesFirst,
  rule.requires(cancel, { after: getReservation, key: 'reservation_id' }),
  rule.never([book, cancel], { after: transfer }),
];
