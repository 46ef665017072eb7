import { matchByDiscount } from './discounts.js';
import { matchByAmount, matchByReference, payOldestFirst } from './matching.js';
import { customerOf, dropDuplicates, pairReversals } from './statement.js';
import { creditsByCustomer, rankDebts } from './summary.js';

export function reconcile(books) {
  const { kept, duplicates } = dropDuplicates(books.lines);
  const work = {
    lines: kept.map((line) => ({
      id: line.id,
      day: line.day,
      payer: line.payer,
      amount: Number(line.amount),
      memo: String(line.memo).toUpperCase().replace(' ', ''),
      customer: customerOf(line.payer, books.aliases),
    })),
    open: books.invoices.map((invoice) => ({ ...invoice, balance: invoice.amount })),
    payments: [],
    credits: [],
  };
  matchByReference(work);
  matchByAmount(work);
  matchByDiscount(work);
  payOldestFirst(work);
  const reversed = pairReversals(work);
  return {
    duplicates,
    payments: work.payments,
    credits: creditsByCustomer(work.credits),
    reversed,
    unmatched: work.lines.map((line) => line.id),
    debts: rankDebts(work.open),
  };
}
