export function creditsByCustomer(credits) {
  const totals = Object.create(null);
  for (const { customer } of credits) {
    const own = credits.filter((credit) => credit.customer === customer);
    totals[customer] = own.reduceRight((sum, { amount }) => sum + amount, 0);
  }
  return Object.entries(totals);
}

/** Each debt with its place among all debts, the largest being 1, and how many others the customer has. */
export function rankDebts(open) {
  return open.map((invoice) => [
    invoice.number,
    invoice.balance.toFixed(2),
    1 + open.filter((other) => other.balance > invoice.balance).length,
    open.filter((other) => other.customer === invoice.customer && other.number !== invoice.number).length,
  ]);
}
