import { pay } from './matching.js';

const LEAST_PART = 0.97;

function fits(line, invoice) {
  return (
    invoice.customer === line.customer &&
    line.day <= invoice.due &&
    line.amount < invoice.balance &&
    line.amount >= invoice.balance * LEAST_PART
  );
}

/** Who pays in time may take off up to 3%. We don't guess between invoices, but one match can settle the doubt about another. */
export function matchByDiscount(work) {
  let before;
  do {
    before = work.lines.length;
    work.lines = work.lines.filter((line) => {
      const fitting = work.open.filter((invoice) => fits(line, invoice));
      if (fitting.length !== 1) return true;
      pay(work, line, fitting[0], fitting[0].balance, 'discount');
      return false;
    });
  } while (work.lines.length < before);
}
