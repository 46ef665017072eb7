const KEYS = { price: (product) => product.price, name: (product) => product.name.toLowerCase() };

function selectProducts(products, { category, maxPrice, inStock, sortBy, descending } = {}) {
  const selected = products.filter(
    (product) =>
      (category === undefined || product.category === category) &&
      (maxPrice === undefined || (product.price !== null && product.price <= maxPrice)) &&
      (!inStock || product.stock > 0),
  );
  if (sortBy) {
    const direction = descending ? -1 : 1;
    selected.sort((first, second) => {
      const [a, b] = [first, second].map(KEYS[sortBy]);
      if (a === null || b === null) return (a === null) - (b === null);
      return direction * ((a > b) - (a < b));
    });
  }
  return selected;
}

module.exports = { selectProducts };
