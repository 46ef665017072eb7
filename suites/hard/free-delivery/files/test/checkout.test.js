import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openShop } from './support.js';

const ORDER = { items: 'p2:1', country: 'GB', postcode: 'LS1', service: 'standard' };

test('a basket gets the best tier that it reaches', () => {
  assert.equal(openShop().get('/basket?items=p4:3,p4:5&country=GB').goods, 3200);
});

test("a region's tax comes before its country's", () => {
  assert.equal(openShop().get('/basket?items=p3:1,p4:1&country=ES&region=CN').tax, 56 + 50);
});

test('a charity pays no tax at home', () => {
  assert.equal(openShop().get('/basket?items=p3:1&country=GB', 'charity').tax, 0);
});

test('a large basket is delivered free', () => {
  const { delivery } = openShop().get('/basket?items=p1:3&country=GB');
  assert.deepEqual(delivery.map(({ price }) => price), [0, 1200]);
});

test('an order of a Saturday leaves on Monday', () => {
  assert.equal(openShop().send('POST /orders', 'retail', ORDER).body.arrives, '2030-06-05');
});

test('an order takes stock, and cancelling it gives that back', () => {
  const { db, send } = openShop();
  const { id } = send('POST /orders', 'retail', ORDER).body;
  assert.equal(db.get('stock', 'p2').count, 3);
  send(`POST /orders/${id}/cancel`, 'retail');
  assert.equal(db.get('stock', 'p2').count, 4);
});

test('an order that cannot be filled changes nothing', () => {
  const { db, send } = openShop();
  assert.equal(send('POST /orders', 'retail', { ...ORDER, items: 'p1:1,p2:5' }).status, 409);
  assert.equal(db.get('stock', 'p1').count, 20);
  assert.equal(db.all('orders').length, 1);
});

test("nobody can cancel another's order", () => {
  assert.equal(openShop().send('POST /orders/o1/cancel', 'trade').status, 404);
});
