import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openShop } from './support.js';

test('customers are kept out', () => {
  assert.equal(openShop().send('GET /admin/reports/sales').status, 401);
  assert.equal(openShop().send('GET /admin/reports/sales', 'retail').status, 403);
});

test('a new price shows on the page', () => {
  const { send, get } = openShop();
  get('/products/mug');
  send('PATCH /admin/products/p3', 'staff', { price: 900 });
  assert.equal(get('/products/mug').price.amount, 900);
});

test('a slug cannot be taken twice', () => {
  assert.equal(openShop().send('PATCH /admin/products/p3', 'staff', { slug: 'tea' }).status, 409);
});

test('a category cannot be moved below itself', () => {
  const { send } = openShop();
  assert.equal(send('PUT /admin/categories/kitchen', 'staff', { name: 'K', parent: 'kettles' }).status, 409);
});

test('a price list is checked', () => {
  const { body } = openShop().send('POST /admin/prices', 'staff', { list: '# June\nmug;8,50\npan;20\ntea;500' });
  assert.deepEqual(body, { changed: ['mug'], unknown: ['pan'], suspect: ['tea'] });
});

test('a batch that fails is undone', () => {
  const { db, send } = openShop();
  const requests = [
    { method: 'PATCH', url: '/admin/products/p3', body: { price: 900 } },
    { method: 'PATCH', url: '/admin/products/p9', body: { price: 900 } },
  ];
  assert.match(send('POST /admin/batch', 'staff', { requests }).body.error, /^request 2/);
  assert.equal(db.get('products', 'p3').price, 800);
});
