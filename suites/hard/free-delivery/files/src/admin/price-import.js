// Suppliers send price lists as lines of "slug;price", with the price in pounds.
import { invalid } from '../core/errors.js';
import { complete, text } from '../core/input.js';

const LINE = /^([a-z0-9-]+)\s*;\s*(\d+)(?:[.,](\d\d))?$/;
/** A larger change is more often a slip than meant. */
const MAX_FACTOR = 3;

function parse(list) {
  return list.split(/\r?\n/).flatMap((raw, index) => {
    const line = raw.trim();
    if (line === '' || line.startsWith('#')) return [];
    const [, slug, pounds, pence = '0'] = LINE.exec(line) ?? [];
    if (!slug) throw invalid(`line ${index + 1} must be like kettle;39.90`);
    return { slug, price: 100 * Number(pounds) + Number(pence) };
  });
}

export function importPrices({ db }, { body }) {
  const report = { changed: [], unknown: [], suspect: [] };
  for (const { slug, price } of parse(complete(body, { list: text }).list)) {
    const [product] = db.find('products', 'slug', slug);
    if (!product) {
      report.unknown.push(slug);
    } else if (price > product.price * MAX_FACTOR || price * MAX_FACTOR < product.price) {
      report.suspect.push(slug);
    } else if (price !== product.price) {
      db.put('products', { ...product, price });
      report.changed.push(slug);
    }
  }
  return report;
}
