export function wordsOf(text) {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** From each word of a name, brand or tag to the ids of its products. It is built for the first search. */
export function createSearchIndex({ db, events }) {
  let index;

  function add(product) {
    for (const word of wordsOf([product.name, product.brand, ...product.tags].join(' '))) {
      if (!index.has(word)) index.set(word, new Set());
      index.get(word).add(product.id);
    }
  }

  events.on('product.saved', ({ after }) => index && add(after));

  return {
    /** The products with a word that starts so. */
    startingWith(prefix) {
      if (!index) {
        index = new Map();
        db.all('products').forEach(add);
      }
      return new Set([...index].flatMap(([word, ids]) => (word.startsWith(prefix) ? [...ids] : [])));
    },
  };
}
