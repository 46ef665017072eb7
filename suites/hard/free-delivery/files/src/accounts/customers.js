import { conflict, mustGet } from '../core/errors.js';
import { complete, flag, oneOf, partial, text } from '../core/input.js';

export const GROUPS = ['retail', 'trade'];

const STAFF_MAY_SET = { name: text, group: oneOf(...GROUPS), token: text, isStaff: flag, isExempt: flag };

function publicFields({ id, name, group, isExempt }) {
  return { id, name, group, isExempt };
}

function save({ db, events }, customer) {
  db.put('customers', customer);
  events.emit('customer.saved', customer);
  return publicFields(customer);
}

export function showAccount(_shop, { customer }) {
  return publicFields(customer);
}

export function rename(shop, { customer, body }) {
  return save(shop, { ...customer, ...complete(body, { name: text }) });
}

/** A new token signs the customer out everywhere. */
export function changeCustomer(shop, { params, body }) {
  const customer = { ...mustGet(shop.db, 'customers', params.id), ...partial(body, STAFF_MAY_SET) };
  if (shop.db.find('customers', 'token', customer.token).some(({ id }) => id !== customer.id)) {
    throw conflict('that token is in use');
  }
  return save(shop, customer);
}

/** Reviews show only a first name. */
export function displayName({ db }, id) {
  return db.get('customers', id).name.split(' ')[0];
}
