/** From the last part of a product's address to its id. Unknown slugs are kept too, since crawlers ask for many. */
export function createSlugs({ db, events }) {
  const ids = new Map();
  events.on('product.saved', ({ after }) => ids.set(after.slug, after.id));

  return {
    idOf(slug) {
      if (!ids.has(slug)) ids.set(slug, db.find('products', 'slug', slug)[0]?.id ?? null);
      return ids.get(slug);
    },
  };
}
