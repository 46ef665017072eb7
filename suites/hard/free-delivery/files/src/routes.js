import * as customers from './accounts/customers.js';
import * as wishes from './accounts/wishes.js';
import { runBatch } from './admin/batch.js';
import * as categories from './admin/categories.js';
import * as commerce from './admin/commerce.js';
import * as content from './admin/content.js';
import { importPrices } from './admin/price-import.js';
import * as products from './admin/products.js';
import * as reports from './admin/reports.js';
import { showComparison } from './catalog/comparison.js';
import { showFacets } from './catalog/facets.js';
import { showCategory, showListing } from './catalog/listings.js';
import { showProduct } from './catalog/pages.js';
import { showRelated } from './catalog/related.js';
import * as reviews from './catalog/reviews.js';
import { showSearch } from './catalog/search.js';
import { showBasket } from './checkout/basket.js';
import * as orders from './checkout/orders.js';
import { showHome } from './content/home.js';
import { showMessages } from './content/messages.js';
import { showSitemap } from './content/sitemap.js';
import * as stores from './stores/stores.js';

/** [method, path, who may ask, handler]. Any request may have `locale` and `currency` in its query. */
export const ROUTES = [
  ['GET', '/home', 'anyone', showHome],
  ['GET', '/messages', 'anyone', showMessages],
  ['GET', '/search', 'anyone', showSearch],
  ['GET', '/products/:slug', 'anyone', showProduct],
  ['GET', '/products/:slug/related', 'anyone', showRelated],
  ['GET', '/products/:slug/reviews', 'anyone', reviews.showReviews],
  ['GET', '/categories/:id', 'anyone', showCategory],
  ['GET', '/categories/:id/products', 'anyone', showListing],
  ['GET', '/categories/:id/facets', 'anyone', showFacets],
  ['GET', '/compare', 'anyone', showComparison],
  ['GET', '/basket', 'anyone', showBasket],
  ['GET', '/stores', 'anyone', stores.showNearest],
  ['GET', '/sitemap', 'anyone', showSitemap],

  ['GET', '/account', 'customer', customers.showAccount],
  ['PATCH', '/account', 'customer', customers.rename],
  ['GET', '/wishes', 'customer', wishes.showWishes],
  ['PUT', '/wishes/:product', 'customer', wishes.addWish],
  ['DELETE', '/wishes/:product', 'customer', wishes.removeWish],
  ['PUT', '/products/:slug/review', 'customer', reviews.writeReview],
  ['GET', '/orders', 'customer', orders.showOrders],
  ['POST', '/orders', 'customer', orders.placeOrder],
  ['POST', '/orders/:id/cancel', 'customer', orders.cancelOrder],

  ['POST', '/admin/batch', 'staff', runBatch],
  ['PUT', '/admin/products/:id', 'staff', products.createProduct],
  ['PATCH', '/admin/products/:id', 'staff', products.changeProduct],
  ['PUT', '/admin/products/:id/stock', 'staff', products.setStock],
  ['PUT', '/admin/products/:id/parts', 'staff', products.setParts],
  ['PUT', '/admin/products/:id/tiers', 'staff', products.setTiers],
  ['POST', '/admin/prices', 'staff', importPrices],
  ['PUT', '/admin/categories/:id', 'staff', categories.saveCategory],
  ['DELETE', '/admin/categories/:id', 'staff', categories.removeCategory],
  ['PUT', '/admin/promotions/:id', 'staff', commerce.savePromotion],
  ['DELETE', '/admin/promotions/:id', 'staff', commerce.removePromotion],
  ['PATCH', '/admin/currencies/:id', 'staff', commerce.changeCurrency],
  ['PUT', '/admin/taxes/:id', 'staff', commerce.saveTax],
  ['PUT', '/admin/zones/:id', 'staff', commerce.saveZone],
  ['PUT', '/admin/bands/:id', 'staff', commerce.saveBand],
  ['PUT', '/admin/coupons/:id', 'staff', commerce.saveCoupon],
  ['PUT', '/admin/stores/:id', 'staff', stores.saveStore],
  ['PUT', '/admin/settings/:id', 'staff', content.saveSetting],
  ['PUT', '/admin/translations/:locale/:subject', 'staff', content.saveTranslation],
  ['PATCH', '/admin/messages/:locale', 'staff', content.changeMessages],
  ['PATCH', '/admin/reviews/:id', 'staff', reviews.moderate],
  ['PATCH', '/admin/customers/:id', 'staff', customers.changeCustomer],
  ['GET', '/admin/reports/sales', 'staff', reports.salesReport],
  ['GET', '/admin/reports/stock', 'staff', reports.stockReport],
  ['GET', '/admin/reports/customers', 'staff', reports.customerReport],
];
