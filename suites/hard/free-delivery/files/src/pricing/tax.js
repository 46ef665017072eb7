/** A region's own rate comes before its country's. Where there is neither, the sale is an export, without tax. */
function taxPercent({ db, cache }, { country, region }, taxClass, customer) {
  return cache.remember('tax', [country, region, taxClass], (entry) => {
    if (customer?.isExempt && country === 'GB') return 0;
    const places = region ? [`${country}-${region}`, country] : [country];
    for (const place of places) {
      const rate = db.get('taxes', `${place}:${taxClass}`);
      if (rate) {
        entry.tag(`tax:${rate.id}`);
        return rate.percent;
      }
    }
    return 0;
  });
}

/** Tax is rounded for each line. */
export function taxOn(shop, amount, product, address, customer) {
  return Math.round((amount * taxPercent(shop, address, product.taxClass, customer)) / 100);
}
