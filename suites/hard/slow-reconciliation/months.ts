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
 * Each with the SHA-256 of its result. The starting code needs minutes or far longer for one, so these come from the right solutions,
 * which agree with it on the same months at a size of 1,000.
 */
export const MONTHS: Record<string, { source: string; digest: string }> = {
  'an ordinary month': {
    source: month(
      `{ amount: below(4) ? invoice.amount : below(9000) / 100, payer: invoice.customer.replace('c', below(2) ? 'OLD' : 'c'),
         memo: below(2) ? 'for ' + invoice.number : null }`,
      `{ customer: 'c' + below(10000), amount: below(90000) / 100 }`,
      10000,
    ),
    digest: 'f9d8e06baa9ff44a3554ca89ff455e7ce1356eb4617c6720d7701be57f7a65c2',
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
    digest: '696e5b05c415cda643f1a322728ff25b135297dbcd0e30f5e58bdc406df5073d',
  },
  'strangers and refunds with long memos, and numbers of every length': {
    source: month(
      `{ amount: (at < size / 2 ? 1 : -1) * (1 + below(3000)), payer: 'x' + below(2),
         memo: ('1234567890'.repeat(13) + below(1e9) + (below(9) ? '' : invoice.number)).slice(-140) }`,
      `{ number: ('1234567890'.repeat(2) + below(1e6) + 'X').slice(-2 - below(19)), customer: 'c' + below(3), amount: below(90000) / 100 }`,
    ),
    digest: '6da0d1c925a7af370623817c420534afc8cd29bd587cea0f84bfbcc47dccdf47',
  },
  // Each pass over the lines settles only the last few. A third of the lines stay in doubt all the while, or to the end.
  'discounts, each of which settles the doubt about the one before': {
    source: month(
      `{ day: at % 3 ? 2 * at - below(2) : -at, amount: (9900000 + below(90000)) / 100, payer: 'c', memo: null }`,
      `{ customer: 'c', amount: (10000000 + below(100000)) / 100, due: at % 3 ? 2 * at : -below(40000) - 3 * (at % 2) * size }`,
    ),
    digest: 'e96fe47f4aea824614236166516c19c4d5c134a2b76363b669dfc97c78777b58',
  },
  // Lines that stay in doubt fit the dearer half of a chain's invoices, and those above them.
  'discounts on a wide range of amounts': {
    source: month(
      `{ day: at % 2 ? at : at - below(size), amount: (at % 2 ? 9990000 + below(9000) : 10000000 + below(500000)) / 100, payer: 'c', memo: null }`,
      `{ customer: 'c', amount: (at % 2 ? 10000000 + below(280000) : 10310000 + below(300000)) / 100, due: at % 2 || below(99) ? at : at - size }`,
    ),
    digest: 'a233ea0bf9160ebff1bb62a2b19d94b03c1306d107264f52125b23af57aaabdd',
  },
};
