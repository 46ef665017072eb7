import { HttpError } from '../core/errors.js';

/** Who a token belongs to. Nearly every request asks. */
export function createSessions({ db, events }) {
  const known = new Map();
  events.on('customer.saved', ({ token }) => known.delete(token));

  return {
    customerOf(token) {
      if (!known.has(token)) {
        const [customer] = db.find('customers', 'token', token);
        if (!customer) throw new HttpError(401, 'this token is not valid');
        known.set(token, customer);
      }
      return known.get(token);
    },
  };
}
