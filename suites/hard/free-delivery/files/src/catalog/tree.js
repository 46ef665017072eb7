import { notFound } from '../core/errors.js';
import { nameIn } from '../content/translations.js';

/** The shape of the category tree. */
export function createTree({ db, events }) {
  const children = new Map();
  events.on('category.saved', ({ parent }) => children.delete(parent));

  function childrenOf(id) {
    if (!children.has(id)) {
      children.set(id, db.find('categories', 'parent', id).map((category) => category.id));
    }
    return children.get(id);
  }

  function withDescendants(id) {
    return [id, ...childrenOf(id).flatMap(withDescendants)];
  }

  return { childrenOf, withDescendants };
}

/** From the top of the tree down to the category itself, as { id, name }. */
export function trailOf(shop, id, locale) {
  return shop.cache.remember('trail', [id, locale], (entry) => {
    entry.tag(`category:${id}`);
    const category = shop.db.get('categories', id);
    if (!category) throw notFound(`category ${id}`);
    const above = category.parent ? trailOf(shop, category.parent, locale) : [];
    return [...above, { id, name: nameIn(shop, category, locale) }];
  });
}
