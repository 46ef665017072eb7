import { adjust, partsOf } from '../catalog/stock.js';
import { conflict, invalid, mustGet, notFound } from '../core/errors.js';
import { descending } from '../core/lists.js';
import { changeUses } from '../pricing/coupons.js';
import { priceBasket } from './basket.js';

/** They are stored with the order, since a bundle may have other parts by the time that it is cancelled. */
function partsToPick(shop, lines) {
  return lines.flatMap((line) =>
    partsOf(shop, line.product).map(({ product, count }) => ({ product, count: count * line.count })),
  );
}

function summary({ id, status, lines, discount, delivery, total }) {
  return { id, status, lines, discount, delivery, total };
}

export function placeOrder(shop, { body, customer }) {
  const basket = priceBasket(shop, body, customer);
  const delivery = basket.delivery.find(({ service }) => service === body.service);
  if (!delivery) throw invalid(`${body.service} is not a way to deliver this order`);
  const order = {
    id: `o${shop.db.all('orders').length + 1}`,
    customer: customer.id,
    status: 'placed',
    at: new Date(shop.now()).toISOString(),
    lines: basket.lines,
    parts: partsToPick(shop, basket.lines),
    coupon: basket.discount > 0 ? body.coupon : null,
    discount: basket.discount,
    delivery: delivery.price,
    total: basket.goods + basket.tax - basket.discount + delivery.price,
  };
  shop.db.put('orders', order);
  shop.events.emit('order.placed', order);
  for (const { product, count } of order.parts) adjust(shop, product, -count);
  if (order.coupon) changeUses(shop, order.coupon, -1);
  return { ...summary(order), arrives: delivery.arrives };
}

export function cancelOrder(shop, { params, customer }) {
  const order = mustGet(shop.db, 'orders', params.id);
  if (order.customer !== customer.id && !customer.isStaff) throw notFound(`${order.id} in orders`);
  if (order.status !== 'placed') throw conflict(`${order.id} is ${order.status}`);
  const cancelled = { ...order, status: 'cancelled' };
  shop.db.put('orders', cancelled);
  for (const { product, count } of order.parts) adjust(shop, product, count);
  if (order.coupon) changeUses(shop, order.coupon, 1);
  return summary(cancelled);
}

export function showOrders({ db }, { customer }) {
  const orders = db.find('orders', 'customer', customer.id).sort(descending(({ at }) => Date.parse(at)));
  return { orders: orders.map(summary) };
}
