import { invalid } from '../core/errors.js';
import { pageOf } from '../core/lists.js';
import { cardsOf } from './cards.js';
import { pagingOf, sorted } from './filters.js';
import { wordsOf } from './search-index.js';

/** Every word must match, and none that has a minus before it. */
function parse(text) {
  const terms = text.split(/\s+/);
  const isExcluded = (term) => term.startsWith('-');
  return {
    wanted: terms.filter((term) => !isExcluded(term)).flatMap(wordsOf),
    unwanted: terms.filter(isExcluded).flatMap(wordsOf),
  };
}

function matchingIds({ searchIndex }, { wanted, unwanted }) {
  const [first, ...others] = wanted.map((word) => searchIndex.startingWith(word));
  const excluded = unwanted.map((word) => searchIndex.startingWith(word));
  return [...first].filter((id) => others.every((ids) => ids.has(id)) && !excluded.some((ids) => ids.has(id))).sort();
}

export function showSearch(shop, { query, view }) {
  const text = query.get('q') ?? '';
  const terms = parse(text);
  if (terms.wanted.length === 0) throw invalid('q must have a word to look for');
  const found = shop.cache.remember('search', { words: wordsOf(text).sort(), view }, (entry) => {
    entry.tag('search');
    return { query: text, cards: cardsOf(shop, matchingIds(shop, terms), view) };
  });
  return { query: found.query, ...pageOf(sorted(found.cards, query), ...pagingOf(shop, query)) };
}
