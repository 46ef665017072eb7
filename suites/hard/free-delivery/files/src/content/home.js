import { cardsOf } from '../catalog/cards.js';
import { trailOf } from '../catalog/tree.js';
import { DAY } from '../core/calendar.js';
import { runningPromotions } from '../pricing/promotions.js';
import { messagesFor } from './messages.js';

const BESTSELLERS = 3;

function banners(shop, view) {
  if (view.group !== 'retail') return [];
  return runningPromotions(shop).map(({ id, percent, ends }) => ({
    id,
    percent,
    daysLeft: Math.ceil((Date.parse(ends) - shop.now()) / DAY),
  }));
}

export function showHome(shop, { view, customer }) {
  const home = shop.cache.remember('home', view, (entry) => {
    entry.tag('sales');
    return {
      greeting: messagesFor(shop, view.locale).welcome,
      departments: shop.tree.childrenOf(null).map((id) => trailOf(shop, id, view.locale)[0]),
      banners: banners(shop, view),
      bestsellers: cardsOf(shop, shop.sales.ranking(), view).slice(0, BESTSELLERS),
    };
  });
  return customer ? { ...home, greeting: `${home.greeting}, ${customer.name}` } : home;
}
