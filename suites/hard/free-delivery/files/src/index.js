import { createSessions } from './accounts/sessions.js';
import { createSearchIndex } from './catalog/search-index.js';
import { createSlugs } from './catalog/slugs.js';
import { createTree } from './catalog/tree.js';
import { createSalesCounter } from './checkout/sales-counter.js';
import { createCache } from './core/cache.js';
import { HttpError } from './core/errors.js';
import { createEvents } from './core/events.js';
import { connectInvalidation } from './core/invalidation.js';
import { createRouter } from './core/router.js';
import { createSettings } from './core/settings.js';
import { createFormats } from './pricing/formats.js';
import { ROUTES } from './routes.js';

export function createShop({ db, now }) {
  const shop = { db, now, cache: createCache(now), events: createEvents() };
  shop.settings = createSettings(shop);
  shop.sessions = createSessions(shop);
  shop.slugs = createSlugs(shop);
  shop.tree = createTree(shop);
  shop.searchIndex = createSearchIndex(shop);
  shop.sales = createSalesCounter(shop);
  shop.formats = createFormats(shop);
  shop.dispatch = createRouter(shop, ROUTES);
  connectInvalidation(shop);

  return {
    handle(request) {
      try {
        return shop.dispatch(request);
      } catch (error) {
        if (!(error instanceof HttpError)) throw error;
        return { status: error.status, body: { error: error.message } };
      }
    },
    stats: () => shop.cache.stats(),
  };
}
