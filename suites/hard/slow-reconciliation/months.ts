/** Source that defines `books`, a large month. It runs in the container, which is quicker than sending the data there. */
function month(line: string, invoice: string, aliasCount = 0): string {
  return `
    let seed = 1;
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const many = (length, make) => Array.from({ length }, (_, at) => make(at));
    const size = 30000;
    const invoices = many(size, (at) => ({ number: 'INV-' + (100000 + at), due: below(365), ...${invoice} }));
    const lines = many(size, (at) => {
      const invoice = invoices[below(size)];
      return { id: at, day: below(365), ...${line} };
    });
    const aliases = many(${aliasCount}, (at) => ({ from: 'old' + at, to: 'c' + at }));
    const books = { lines, invoices, aliases };`;
}

/**
 * Each with the SHA-256 of its result. The starting code needs minutes for one, so these come from the right solutions,
 * which agree with it on the same months at a size of 2,500.
 */
export const MONTHS: Record<string, { source: string; digest: string }> = {
  'an ordinary month': {
    source: month(
      `{ amount: below(4) ? invoice.amount : below(9000) / 100, payer: invoice.customer.replace('c', below(2) ? 'OLD' : 'c'),
         memo: below(2) ? 'for ' + invoice.number : null }`,
      `{ customer: 'c' + below(10000), amount: below(90000) / 100 }`,
      10000,
    ),
    digest: '87f8080b898f888aa7f45dcb30effbd832b458b1fe1b81dc0d5cdfe8c705880b',
  },
  'one customer with one amount': {
    source: month(
      `{ day: below(200000), amount: 9.99, payer: 'c', memo: 'plan' }`,
      `{ customer: 'c', amount: 9.99, due: below(2) ? 100 : below(200000) }`,
    ),
    digest: '366aa5005cdba0fe1d04bc8225eaca63f2dea680b3e64cc4ba3abae6d224200b',
  },
  'one number on most invoices, overpaid or paid in parts': {
    source: month(
      `{ amount: 1 + below(9000) / 100, payer: 'c' + below(2), memo: 'RENT ' + at }`,
      `{ number: below(20) ? 'RENT' : 'INV-' + at, customer: 'c' + below(2), amount: 20 + below(40) }`,
    ),
    digest: '3d3c22ca9dddf57af0c5df62bc60b174e6571efa985140dfbe5a75ede52b6700',
  },
  'strangers and refunds': {
    source: month(
      `{ amount: (at < size / 2 ? 1 : -1) * (1 + below(3000)), payer: 'x' + below(2), memo: 'order ' + at }`,
      `{ customer: 'c' + below(3), amount: below(90000) / 100 }`,
    ),
    digest: 'c8a4d11f31e1448ef815c7597fa329bd054ddd62039ddd7e1d594aec2e2502c5',
  },
};
