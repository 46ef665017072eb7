import { cardsOf } from '../catalog/cards.js';
import { mustGet } from '../core/errors.js';

export function wishedIds({ db, cache }, customer) {
  return cache.remember('wishes', [customer.id], (entry) => {
    entry.tag(`wishes:${customer.id}`);
    return db.find('wishes', 'customer', customer.id).map(({ product }) => product);
  });
}

export function showWishes(shop, { customer, view }) {
  return { items: cardsOf(shop, wishedIds(shop, customer), view) };
}

export function addWish({ db, events }, { customer, params }) {
  const product = mustGet(db, 'products', params.product);
  db.put('wishes', { id: `${customer.id}:${product.id}`, customer: customer.id, product: product.id });
  events.emit('wishes.changed', { customer: customer.id });
  return { added: product.id };
}

export function removeWish({ db, events }, { customer, params }) {
  const wish = mustGet(db, 'wishes', `${customer.id}:${params.product}`);
  db.remove('wishes', wish.id);
  events.emit('wishes.changed', { customer: customer.id });
  return { removed: wish.product };
}
