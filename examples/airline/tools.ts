import { defineTool } from 'loopchart';
import { z } from 'zod';

/** A proof and a backtest need only a tool's name and arguments, and these are the arguments that the policy reads. */
function declared<Shape extends z.ZodRawShape>(name: string, description: string, shape: Shape) {
  const run = (): never => {
    throw new Error('This example has no airline behind it.');
  };
  return defineTool({ name, description, inputSchema: z.looseObject(shape), run });
}

const reservation_id = z.string();
const user_id = z.string();
const flights = z.array(z.looseObject({ flight_number: z.string(), date: z.string() }));
const passengers = z.array(z.unknown());
const payment_methods = z.array(z.looseObject({ payment_id: z.string() }));

export const getUser = declared('get_user_details', "Gives a customer's profile.", { user_id });
export const getReservation = declared('get_reservation_details', 'Gives a reservation.', { reservation_id });
export const book = declared('book_reservation', 'Books a trip.', { user_id, passengers, payment_methods });
export const cancel = declared('cancel_reservation', 'Cancels a trip.', { reservation_id });
export const setFlights = declared('update_reservation_flights', 'Sets the flights and the cabin.', {
  reservation_id,
  cabin: z.string(),
  flights,
});
export const setBags = declared('update_reservation_baggages', 'Sets the number of checked bags.', {
  reservation_id,
  total_baggages: z.number(),
});
export const setPassengers = declared('update_reservation_passengers', 'Sets who travels.', {
  reservation_id,
  passengers,
});
export const compensate = declared('send_certificate', 'Sends a travel certificate.', { user_id, amount: z.number() });
export const transfer = declared('transfer_to_human_agents', 'Hands the customer to a person.', {});

export const changes = [cancel, setFlights, setBags, setPassengers] as const;
export const writes = [...changes, book, compensate] as const;
