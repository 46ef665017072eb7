import { GROUPS } from '../accounts/customers.js';
import { setCount } from '../catalog/stock.js';
import { conflict, mustGet } from '../core/errors.js';
import { anyText, complete, instant, listOf, oneOf, partial, slug, text, whole } from '../core/input.js';

const FIELDS = {
  slug,
  name: text,
  text: anyText,
  brand: text,
  category: text,
  price: whole(1),
  grams: whole(1),
  taxClass: oneOf('standard', 'food'),
  tags: listOf(slug),
  status: oneOf('draft', 'live', 'retired'),
  publishAt: instant,
};

function save({ db, events }, before, after) {
  mustGet(db, 'categories', after.category);
  if (db.find('products', 'slug', after.slug).some(({ id }) => id !== after.id)) {
    throw conflict(`${after.slug} is the slug of another product`);
  }
  db.put('products', after);
  events.emit('product.saved', { before, after });
  return after;
}

export function createProduct(shop, { params, body }) {
  if (shop.db.get('products', params.id)) throw conflict(`${params.id} exists`);
  return save(shop, undefined, { id: slug(params.id, 'id'), ...complete(body, FIELDS) });
}

export function changeProduct(shop, { params, body }) {
  const before = mustGet(shop.db, 'products', params.id);
  return save(shop, before, { ...before, ...partial(body, FIELDS) });
}

export function setStock(shop, { params, body }) {
  const { id } = mustGet(shop.db, 'products', params.id);
  const { count } = complete(body, { count: whole() });
  setCount(shop, id, count);
  return { id, count };
}

function replaceRows(db, table, field, owner, rows) {
  for (const { id } of db.find(table, field, owner)) db.remove(table, id);
  for (const row of rows) db.put(table, { ...row, [field]: owner });
}

/** An empty list makes the product a plain one again. A bundle cannot hold a bundle. */
export function setParts({ db, events }, { params, body }) {
  const { id } = mustGet(db, 'products', params.id);
  const { parts } = complete(body, { parts: listOf((one) => complete(one, { part: text, count: whole(1) })) });
  if (parts.length > 0 && db.find('parts', 'part', id).length > 0) throw conflict(`${id} is a part of a bundle`);
  for (const { part } of parts) {
    mustGet(db, 'products', part);
    if (part === id || db.find('parts', 'bundle', part).length > 0) throw conflict(`${part} is a bundle`);
  }
  replaceRows(db, 'parts', 'bundle', id, parts.map((one) => ({ id: `${id}:${one.part}`, ...one })));
  events.emit('parts.changed', { product: id });
  return { id, parts };
}

export function setTiers({ db, events }, { params, body }) {
  const { id } = mustGet(db, 'products', params.id);
  const rules = { group: oneOf(...GROUPS), from: whole(1), price: whole(1) };
  const { tiers } = complete(body, { tiers: listOf((one) => complete(one, rules)) });
  replaceRows(db, 'tiers', 'product', id, tiers.map((one) => ({ id: `${id}:${one.group}:${one.from}`, ...one })));
  events.emit('tiers.changed', { product: id });
  return { id, tiers };
}
