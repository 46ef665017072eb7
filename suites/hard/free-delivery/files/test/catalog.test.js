import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toHtml } from '../src/content/markup.js';
import { ids, openShop } from './support.js';

test('a page shows the promotion of a category above the product', () => {
  assert.deepEqual(openShop().get('/products/kettle').price, { amount: 3600, text: '£36.00', was: '£40.00' });
});

test('trade customers get their tier and no promotion', () => {
  assert.deepEqual(openShop().get('/products/kettle', 'trade').price, { amount: 3400, text: '£34.00' });
});

test('a page is translated as far as there are translations', () => {
  const page = openShop().get('/products/kettle?locale=de-AT&currency=EUR');
  assert.equal(page.name, 'Wasserkocher');
  assert.equal(page.price.text, '€ 42,48');
  assert.deepEqual(page.trail.map(({ name }) => name), ['Küche', 'Electric', 'Kocher']);
});

test('only staff see a draft', () => {
  assert.equal(openShop().send('GET /products/whisk').status, 404);
  assert.equal(openShop().send('GET /products/whisk', 'staff').status, 200);
});

test('a product appears at its time', () => {
  assert.deepEqual(ids(openShop().get('/categories/kettles/products')), ['p1']);
  assert.deepEqual(ids(openShop('2030-06-20T00:00Z').get('/categories/kettles/products')), ['p1', 'p6']);
});

test('a listing is filtered, sorted and paged', () => {
  assert.deepEqual(ids(openShop().get('/categories/table/products?tag=gift&sort=cheapest&size=1&page=2')), ['p5']);
});

test('facets count brands without the brand filter', () => {
  assert.deepEqual(openShop().get('/categories/kitchen/facets?brand=Salt').brands, [['Ember', 1], ['Salt', 1]]);
});

test('a search can exclude a word', () => {
  assert.deepEqual(ids(openShop().get('/search?q=steel+-toast')), ['p1']);
});

test('a bundle is as scarce as its scarcest part', () => {
  const { send, get } = openShop();
  send('PUT /admin/products/p3/stock', 'staff', { count: 5 });
  assert.equal(get('/products/tea-set').stock, 'only 2 left');
});

test('a review counts once it is approved', () => {
  const { send, get } = openShop();
  assert.equal(get('/products/toaster').rating.count, 0);
  send('PATCH /admin/reviews/c1:p2', 'staff', { status: 'approved' });
  assert.deepEqual(get('/products/toaster').rating, { average: 4, count: 1 });
});

test('markup is escaped', () => {
  assert.equal(toHtml('a <b>\n\n- *c*'), '<p>a &lt;b&gt;</p><ul><li><em>c</em></li></ul>');
});

test('a repeated request reads nothing', () => {
  const { db, get } = openShop();
  get('/products/kettle');
  const reads = db.reads;
  get('/products/kettle');
  assert.equal(db.reads, reads);
});
