const collator = new Intl.Collator('en', { sensitivity: 'accent' });

exports.selectProducts = (products, options) => {
  const wanted = options ?? {};
  let rest = structuredClone(products);
  if (wanted.category !== undefined) rest = rest.filter((p) => p.category === wanted.category);
  if (wanted.maxPrice !== undefined) rest = rest.filter((p) => (p.price ?? NaN) <= wanted.maxPrice);
  if (wanted.inStock) rest = rest.filter((p) => p.stock > 0);

  const ordered = (list, compare) => list.sort(wanted.descending ? (a, b) => compare(b, a) : compare);
  if (wanted.sortBy === 'name') return ordered(rest, (a, b) => collator.compare(a.name, b.name));
  if (wanted.sortBy !== 'price') return rest;
  const priced = rest.filter((p) => p.price !== null);
  return ordered(priced, (a, b) => a.price - b.price).concat(rest.filter((p) => p.price === null));
};
