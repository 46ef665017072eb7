/**
 * One page of a list. Pages count from 1, and an empty list has one empty page.
 * A page number that is out of range gives the nearest page, and `page` says which one that is.
 * `hasNext` says whether there is a page after it.
 */
export function paginate(list, requested, perPage) {
  const pageCount = Math.floor(list.length / perPage);
  const page = Math.min(requested, pageCount);
  const items = list.slice((page - 1) * perPage, page * perPage);
  return { items, page, pageCount, hasNext: items.length === perPage };
}
