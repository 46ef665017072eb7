import { type CheckFunction, defineTest, sameLines } from 'evalfarm';
import { lines } from '../../support.ts';

function totals(ledger: string[], expected: string[], anyOrder = true): CheckFunction {
  return async ({ exec }) =>
    sameLines(await exec('python3 totals.py', { stdin: lines(...ledger) }), expected, { anyOrder });
}

const file = 'totals.py';

export default defineTest({
  tags: ['python', 'smoke'],
  prompt: `Write totals.py, which reads a ledger on stdin and prints the total of each account.

A line of the ledger is an account's name, one or more spaces, and an amount with up to two decimals, which may be
negative. Names are in lower case and may be several words long. Skip blank lines and lines that start with #.

Print one \`name: total\` line for each account, with two decimals and no thousands separator. An account that adds up
to nothing shows 0.00, without a sign. The highest total comes first, and equal totals go in alphabetical order.
\`python3 totals.py < ledger.txt\` should print:

rent: 800.00
food: 31.75`,
  checks: {
    'adds up each account': totals(
      ['fuel 40.10', 'books    12', 'fuel 1009.95', 'books -14.5'],
      ['fuel: 1050.05', 'books: -2.50'],
    ),
    'orders by total, then by name': totals(
      ['tea 9.00', 'refunds -200.00', 'tools 100.00', 'bus 9.00', 'stamps 9.00'],
      ['tools: 100.00', 'bus: 9.00', 'stamps: 9.00', 'tea: 9.00', 'refunds: -200.00'],
      false,
    ),
    'reads names of several words': totals(
      ['office rent 5.00', 'room 12 repairs 7.25', 'office rent 1.00'],
      ['office rent: 6.00', 'room 12 repairs: 7.25'],
    ),
    'skips comments and blank lines': totals(['# water 99.00', '', 'water 3.00', '#end', ''], ['water: 3.00']),
    // In binary floating point, this sum is just below zero.
    'shows a settled account as 0.00': totals(['loan 0.30', 'loan -0.10', 'loan -0.20'], ['loan: 0.00']),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("rent: 800.00"); print("food: 31.75")' > totals.py`,
      floats: { edits: [{ file, from: 'from decimal import Decimal', to: 'Decimal = float' }] },
      'unordered-ties': { edits: [{ file, from: '(-totals[name], name)', to: '-totals[name]' }] },
      'one-word-names': { edits: [{ file, from: 'rsplit(maxsplit=1)', to: 'split()' }] },
      'reads-comments': { edits: [{ file, from: ' and not line.startswith("#")', to: '' }] },
    },
  },
});
