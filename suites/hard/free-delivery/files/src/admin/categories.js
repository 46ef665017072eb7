import { conflict, mustGet } from '../core/errors.js';
import { complete, orNull, slug, text } from '../core/input.js';

function assertNoLoop(db, id, parent) {
  for (let above = parent; above; above = mustGet(db, 'categories', above).parent) {
    if (above === id) throw conflict(`${id} cannot be below itself`);
  }
}

export function saveCategory({ db, events }, { params, body }) {
  const category = { id: slug(params.id, 'id'), ...complete(body, { name: text, parent: orNull(text) }) };
  assertNoLoop(db, category.id, category.parent);
  db.put('categories', category);
  events.emit('category.saved', category);
  return category;
}

/** Its products and the categories below it move up to its parent. */
export function removeCategory({ db, events }, { params }) {
  const category = mustGet(db, 'categories', params.id);
  if (!category.parent) throw conflict(`${category.id} is a department`);
  for (const child of db.find('categories', 'parent', category.id)) {
    db.put('categories', { ...child, parent: category.parent });
  }
  for (const product of db.find('products', 'category', category.id)) {
    db.put('products', { ...product, category: category.parent });
  }
  db.remove('categories', category.id);
  events.emit('category.saved', category);
  return { removed: category.id };
}
