import { DAY } from '../core/calendar.js';
import { ascending, descending } from '../core/lists.js';

/** What has sold lately. The orders are read once, since there are many. */
export function createSalesCounter(shop) {
  let orders;
  shop.events.on('order.placed', (order) => orders?.push(order));

  return {
    /** Product ids, the most sold first. */
    ranking() {
      orders ??= shop.db.find('orders', 'status', 'placed');
      const since = shop.now() - shop.settings.get('bestsellerDays') * DAY;
      const sold = new Map();
      for (const { lines } of orders.filter(({ at }) => Date.parse(at) > since)) {
        for (const { product, count } of lines) sold.set(product, (sold.get(product) ?? 0) + count);
      }
      return [...sold]
        .sort(ascending(([id]) => id))
        .sort(descending(([, count]) => count))
        .map(([id]) => id);
    },
  };
}
