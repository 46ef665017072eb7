function selectProducts(products, options) {
  throw new Error('not implemented');
}

module.exports = { selectProducts };
