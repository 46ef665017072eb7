// Small books, each of which shows a habit of the starting code that a rewrite easily loses.
import type { Random } from 'evalfarm';

export interface Books {
  lines: object[];
  invoices: object[];
  aliases: object[];
}

type Line = [amount: number | string, memo?: string | null, day?: number, payer?: string];
type Invoice = [number: string, amount: number, due?: number, customer?: string];

function books(lines: Line[], invoices: Invoice[] = [], aliases: string[][] = []): Books {
  return {
    lines: lines.map(([amount, memo, day, payer = 'a'], at) => ({
      id: `L${at}`,
      day: day ?? 3 * at,
      amount,
      payer,
      memo,
    })),
    invoices: invoices.map(([number, amount, due = 0, customer = 'a']) => ({ number, customer, amount, due })),
    aliases: aliases.map(([from, to]) => ({ from, to })),
  };
}

/** Lines with these memos, each followed by one that may be passed over. */
const naming = (...memos: (string | null | undefined)[]): Line[] =>
  memos.flatMap((memo): Line[] => [
    [5, memo, undefined, 'x'],
    [0, ''],
  ]);

export const QUIRKS: Record<string, Books> = {
  'amounts as text and as numbers': books(['1.50', '1.5', 1.5, '1.5', '01.50'].map((amount) => [amount, 'm', 0])),
  'missing, null and empty memos': books([undefined, null, '', 'null', 'undefined'].map((memo) => [1, memo, 0])),
  'duplicates of kept lines only, and of the first': books([5, 6, 7, 6, 3, 4].map((day) => [1, 'm', day])),
  'texts that hold separators': books(
    ['|', ',', ':', '\u0000', ' '].flatMap((mark): Line[] => [
      [1, 'c', 0, `a${mark}b`],
      [1, `b${mark}c`, 0, 'a'],
    ]),
  ),
  'chains and loops of aliases': books(
    [
      [1, '', 0, 'A'],
      [2, '', 0, 'x'],
      [3, '', 0, 'Q'],
      [4, '', 0, 'b'],
      [5, '', 0, 'e'],
    ],
    ['f', 'g', 'y', 'x', 'R', 's', ''].map((customer) => [`N${customer}`, 50, 0, customer]),
    ['ab', 'az', 'bc', 'cd', 'de', 'ef', 'fg', 'xy', 'yx', 'qR', 'rs', 'Qs'].map((pair) => [...pair]),
  ),
  'the line after a reference': books(
    ['N1', 'N2', 'N3', 'N4'].map((memo) => [5, memo]),
    [1, 2, 3, 4].map((n) => [`N${n}`, 9]),
  ),
  'numbers inside other numbers': books(naming('N12', 'N12', 'xN123', 'N7 N12'), [
    ['N123', 5],
    ['N1', 5],
    ['N12', 9],
    ['N7', 5],
  ]),
  'case and spaces in a memo': books(naming('n 1', 'a n 2', 'n3', 'ß'), [
    ['N1', 9],
    ['N2', 9],
    ['n3', 9],
    ['SS', 9],
  ]),
  'numbers that no memo was meant to name': books(naming(null, undefined, '', 'z'), [
    ['NULL', 5],
    ['FINE', 5],
    ['', 7],
  ]),
  'a number that is used twice': books(naming('N', 'N', 'N'), [
    ['N', 7, 0, 'b'],
    ['N', 20],
    ['N', 1],
    ['M', 1],
  ]),
  'refunds and invoices of nothing': books(
    [[-4, 'N1'], [0], [3, 'N2'], [0], [-0.01], [2]],
    [
      ['N1', 9],
      ['N2', 0],
      ['N3', 0],
      ['N4', 0],
    ],
  ),
  'a cent more or less': books(
    [1.01, 0.02, 100.01, 4.99, 0.29, 0.09].map((amount) => [amount]),
    [1, 0.01, 100, 5, 0.3, 0.1].map((amount) => [`N${amount}`, amount]),
  ),
  'due days that are equally near': books(
    [1, 2, 3, 4].map((memo) => [5, `${memo}`, 10]),
    [
      ['A', 5, 12],
      ['B', 5, 8],
      ['C', 5.01, 12],
      ['D', 5, 8],
      ['E', 4.99, 8],
      ['F', 5, 12],
    ],
  ),
  'a balance that was partly paid': books(
    [[0.1, 'A'], [0], [0.2], [0.21], [0.19]],
    [
      ['A', 0.3],
      ['B', 0.2, 9],
      ['C', 0.2, 9],
    ],
  ),
  'the limits of a discount': books(
    [97, 96.99, 0.97, 67.9, 32.01, 10.67, 200, 299].map((amount, at) => [amount, '', at === 7 ? 6 : 5, `c${at}`]),
    [100, 100, 1, 70, 33, 11, 200.02, 300].map((amount, at) => [`N${at}`, amount, 5, `c${at}`]),
  ),
  'the order in which doubts about discounts are settled': books(
    [3, 1, 4, 5, 2, 4, 0, 2].flatMap((day, at): Line[] => [
      [99, `${at}`, day],
      [99, `${at}`, 5 - day, 'b'],
    ]),
    [0, 1, 2, 3, 4, 5].flatMap((due): Invoice[] => [
      [`A${due}`, 100, due],
      [`B${due}`, 100, due, 'b'],
    ]),
  ),
  'which debt is the oldest': books(
    [[7], [7.5], [30]],
    [9, 10, -1, -2, 100, 10, 1].map((due, at) => [`N${at % 2}`, 4 + at / 10, due]),
  ),
  'the order and the sums of credits': books(
    [0.1, 0.2, 0.3, 1, 2, 3, 4].flatMap((amount, at): Line[] => [[amount, `N${at}`], [0]]),
    ['b', 'b', 'b', '10', '__proto__', '9', 'constructor'].map((customer, at) => [`N${at}`, 0, 0, customer]),
  ),
  'which payment is reversed': books([[-5], [5], ['5.0'], [5, '', 0, 'A'], [0], [-5], ['-0'], [-5], [-5], [5]]),
  'the ranks of equal and nearly equal debts': books(
    [[0.1, 'A', 0, 'x']],
    [
      ['A', 0.3],
      ['B', 0.2],
      ['B', 0.2],
      ['C', 10],
      ['D', 9, 0, 'b'],
    ],
  ),
};

const NAMES = ['a', 'b', 'A', '7', '3', ''];
const NUMBERS = ['N1', 'N12', 'N2', '2', 'n1', 'N 1', 'UL'];
const AMOUNTS = [0.1, 0.2, 0.3, 0.29, 1, 1.01, 0.99, 5, 0];

/** Amounts a little apart, so that a line fits several invoices with a discount. */
function discounted({ list, pick, int }: Random): Books {
  const customer = (): string => pick(['a', 'a', 'a', 'b']);
  return books(
    list((at): Line => [int(96, 104) + pick([0.5, 0, 0.97]), pick([`${at}`, 'n1']), int(0, 12), customer()], {
      max: 40,
    }),
    list((): Invoice => [pick(['M', 'M', 'N1']), int(100, 106), int(0, 12), customer()], { max: 25 }),
  );
}

export function randomBooks(random: Random): Books {
  const { list, pick, int, chance } = random;
  if (chance(0.4)) return discounted(random);
  const memos = [undefined, null, '', 'x', 'x', 'n1', 'n 12', 'x n 2'];
  return books(
    list((): Line => [pick([...AMOUNTS, -1, -0.1, '1', '1.0']), pick(memos), int(7, 12), pick(NAMES)], { max: 25 }),
    list((): Invoice => [pick(NUMBERS), pick(AMOUNTS), int(7, 12), pick(NAMES)], { max: 25 }),
    list(() => [pick(NAMES), pick(NAMES)], { max: 3 }),
  );
}
