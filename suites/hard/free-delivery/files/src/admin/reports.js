import { available } from '../catalog/stock.js';
import { dayOf } from '../core/calendar.js';
import { ascending, descending, sum } from '../core/lists.js';

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}

function takings(orders) {
  const lines = orders.flatMap((order) => order.lines);
  return {
    orders: orders.length,
    goods: sum(lines, ({ unit, count }) => unit * count),
    tax: sum(lines, ({ tax }) => tax),
    discounts: sum(orders, ({ discount }) => discount),
    delivery: sum(orders, ({ delivery }) => delivery),
  };
}

export function salesReport({ db }) {
  const days = grouped(db.find('orders', 'status', 'placed'), ({ at }) => dayOf(Date.parse(at)));
  return { days: days.sort(ascending(([day]) => day)).map(([day, orders]) => ({ day, ...takings(orders) })) };
}

/** What is on sale and running low, the scarcest first. */
export function stockReport(shop) {
  const rows = shop.db
    .find('products', 'status', 'live')
    .map(({ id, name }) => ({ id, name, available: available(shop, id) }))
    .filter((row) => row.available <= shop.settings.get('lowStock'));
  return { products: rows.sort(ascending((row) => row.available)) };
}

export function customerReport({ db }) {
  const rows = grouped(db.find('orders', 'status', 'placed'), ({ customer }) => customer).map(([id, orders]) => ({
    id,
    name: db.get('customers', id).name,
    orders: orders.length,
    spent: sum(orders, ({ total }) => total),
  }));
  return { customers: rows.sort(descending(({ spent }) => spent)) };
}
