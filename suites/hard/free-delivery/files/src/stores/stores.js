// Places are kilometres east and north on the national grid.
import { HOUR } from '../core/calendar.js';
import { complete, listOf, queryNumber, slug, text, whole } from '../core/input.js';
import { ascending } from '../core/lists.js';
import { statusOf, weeklyHours } from './hours.js';

const GRID_KM = 1300;

function nearest(shop, place, within) {
  return shop.db
    .all('stores')
    .map((store) => ({ store, km: Math.round(Math.hypot(store.east - place.east, store.north - place.north)) }))
    .filter(({ km }) => km <= within)
    .sort(ascending(({ km }) => km));
}

export function showNearest(shop, { query }) {
  const place = { east: queryNumber(query, 'east', 430, GRID_KM), north: queryNumber(query, 'north', 433, GRID_KM) };
  const within = queryNumber(query, 'within', 50);
  return shop.cache.remember('stores', [place.east, place.north, within], (entry) => {
    const found = nearest(shop, place, within);
    entry.tag(...found.map(({ store }) => `store:${store.id}`));
    entry.until(shop.now() + HOUR);
    return { stores: found.map(({ store, km }) => ({ name: store.name, km, status: statusOf(store, shop.now()) })) };
  });
}

export function saveStore({ db, events }, { params, body }) {
  const km = whole(1, GRID_KM);
  const rules = { name: text, east: km, north: km, hours: weeklyHours, closedOn: listOf(text) };
  const store = { id: slug(params.id, 'id'), ...complete(body, rules) };
  db.put('stores', store);
  events.emit('store.saved', store);
  return store;
}
