import { json } from 'node:stream/consumers';

const categories = await json(process.stdin);

function tree(category) {
  const copy = { children: categories.filter((other) => other.parentId === category.id).map(tree), ...category };
  delete copy.parentId;
  return copy;
}

const isRoot = (category) => !categories.some((other) => other.id === category.parentId);
process.stdout.write(JSON.stringify(categories.filter(isRoot).map(tree)));
