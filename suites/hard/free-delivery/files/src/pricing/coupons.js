import { conflict, invalid } from '../core/errors.js';

function couponOf({ db, cache }, code) {
  return cache.remember('coupon', [code], (entry) => {
    entry.tag(`coupon:${code}`);
    return db.get('coupons', code) ?? null;
  });
}

/** What a coupon takes off goods of this value. Codes are typed in any case, and stored in capitals. */
export function discountOf(shop, code, goods) {
  if (!code) return 0;
  const coupon = couponOf(shop, code.toUpperCase());
  if (!coupon) throw invalid(`${code} is not a coupon`);
  if (coupon.uses === 0) throw conflict(`${code} is used up`);
  return goods >= coupon.least ? Math.min(coupon.amount, goods) : 0;
}

export function changeUses({ db }, code, change) {
  const coupon = db.get('coupons', code.toUpperCase());
  db.put('coupons', { ...coupon, uses: coupon.uses + change });
}
