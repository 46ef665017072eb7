import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openShop } from './support.js';

test('messages fall back one language at a time', () => {
  const { texts } = openShop().get('/messages?locale=de-AT');
  assert.deepEqual(texts, { welcome: 'Servus', basket: 'Warenkorb', sale: 'Sale' });
});

test('the home page greets a customer, and counts down a promotion', () => {
  const home = openShop().get('/home', 'retail');
  assert.equal(home.greeting, 'Welcome, Retail One');
  assert.deepEqual(home.banners, [{ id: 'spring', percent: 10, daysLeft: 4 }]);
});

test('the sitemap leaves out what is not published', () => {
  const { items } = openShop().get('/sitemap');
  assert.ok(items.includes('/products/mug'));
  assert.ok(!items.includes('/products/whisk'));
});

test('a comparison marks the rows that differ', () => {
  const { rows } = openShop().get('/compare?slug=toaster&slug=tea');
  assert.deepEqual(rows.filter(({ differs }) => differs).map(({ name }) => name), ['price', 'weight']);
});

test('a store skips a day on which it is closed', () => {
  const { stores } = openShop('2030-06-01T17:00Z').get('/stores?east=460&north=450&within=10');
  assert.deepEqual(stores, [{ name: 'York', km: 2, status: 'opens 2030-06-08 11:00' }]);
});
