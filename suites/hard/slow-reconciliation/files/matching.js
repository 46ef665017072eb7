const SETTLED = 0.005;
const BANK_ROUNDING = 0.01;

export function pay(work, line, invoice, amount, how) {
  invoice.balance -= amount;
  work.payments.push([line.id, invoice.number, amount, how]);
  if (invoice.balance < SETTLED) work.open.splice(work.open.indexOf(invoice), 1);
}

function credit(work, customer, amount) {
  if (amount >= SETTLED) work.credits.push({ customer, amount });
}

/** The memo names the invoice. */
export function matchByReference(work) {
  work.lines.forEach((line, index) => {
    const invoice = work.open.find(({ number }) => line.memo.includes(number));
    if (!invoice) return;
    const amount = Math.min(line.amount, invoice.balance);
    pay(work, line, invoice, amount, 'reference');
    credit(work, invoice.customer, line.amount - amount);
    work.lines.splice(index, 1);
  });
}

/** The customer owes this amount, and it is due at about this time. */
export function matchByAmount(work) {
  work.lines = work.lines.filter((line) => {
    let best;
    for (const invoice of work.open) {
      if (invoice.customer !== line.customer || Math.abs(invoice.balance - line.amount) > BANK_ROUNDING) continue;
      if (!best || Math.abs(invoice.due - line.day) <= Math.abs(best.due - line.day)) best = invoice;
    }
    if (best) pay(work, line, best, best.balance, 'amount');
    return !best;
  });
}

function age(invoice) {
  return `${invoice.due}/${invoice.number}`;
}

function byAge(a, b) {
  if (age(a) === age(b)) return 0;
  return age(a) < age(b) ? -1 : 1;
}

/** Any other money of a customer goes to the oldest debts. */
export function payOldestFirst(work) {
  work.lines = work.lines.filter((line) => {
    const debts = work.open.filter(({ customer }) => customer === line.customer).sort(byAge);
    if (line.amount <= 0 || debts.length === 0) return true;
    let left = line.amount;
    for (const invoice of debts) {
      if (left < SETTLED) break;
      const amount = Math.min(left, invoice.balance);
      pay(work, line, invoice, amount, 'oldest');
      left -= amount;
    }
    credit(work, line.customer, left);
    return false;
  });
}
