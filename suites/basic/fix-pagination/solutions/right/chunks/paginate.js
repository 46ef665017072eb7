export function paginate(list, requested, perPage) {
  const chunks = [[]];
  for (const item of list) {
    if (chunks.at(-1).length === perPage) chunks.push([]);
    chunks.at(-1).push(item);
  }
  let index = requested - 1;
  if (!(index in chunks)) index = index < 0 ? 0 : chunks.length - 1;
  return {
    page: index + 1,
    pageCount: chunks.length,
    items: chunks[index],
    hasPrevious: index > 0,
    hasNext: index + 1 in chunks,
  };
}
