// Long series of calls. Formulas are read at odd moments, since a solution may put off rewriting them until then.
import type { Random } from 'evalfarm';

/** A method and its arguments. A batch has calls, and `fail` among them throws. */
export type Call = [method: string, ...args: unknown[]];

/** Defines `play(book, call)`. Which error a cell has can depend on the order of reading, if it is in a cycle. */
export const PLAY = `
  const { Workbook } = await load('./src/workbook.js');
  function perform(book, [method, ...args]) {
    if (method === 'fail') throw Object.assign(new Error(), { code: 'failed' });
    if (method === 'batch') return void book.batch(() => args.forEach((call) => perform(book, call)));
    const result = book[method](...args);
    if (method === 'value') return result?.error ? 'an error' : result;
    if (['input', 'undo', 'redo', 'toJSON'].includes(method)) return result;
  }
  function play(book, call) {
    try { return perform(book, call) ?? null; } catch (error) { if (!error.code) throw error; return error.code; }
  }`;

const NAMES = ['S', 'T', 's', 'My T'];

/** All happens in a few rows and columns, at the top left of the sheets or at the bottom right. */
export function session({ int, pick, list, chance }: Random): Call[] {
  const [rows, columns] = chance(0.25)
    ? [
        [995, 996, 997, 998, 999, 1000],
        ['AV', 'AW', 'AX', 'AY', 'AZ'],
      ]
    : [
        [1, 2, 3, 4, 5, 6],
        ['A', 'B', 'C', 'D', 'E'],
      ];
  const sheet = (): string => pick(NAMES);
  const cell = (): string => pick(columns) + pick(rows);
  const range = (): string => (chance() ? cell() : `${cell()}:${cell()}`);
  const row = (): string => pick(['', '$', '0']) + pick(rows);
  const column = (): string => pick(['', '$']) + pick([...columns, ...columns.map((one) => one.toLowerCase())]);
  const corner = (): string => column() + row();
  const body = (): string =>
    pick([
      corner,
      corner,
      () => `${corner()}:${corner()}`,
      () => `${row()}:${row()}`,
      () => `${column()}:${column()}`,
    ])();
  const formula = (prefixes: string[]): string =>
    `=SUM(${list(() => pick(prefixes) + body(), { min: 1, max: 3 }).join(', ')})${pick(['', '', '', '+n', '+'])}`;
  const prefixes = ['S!', 't!', "'s'!", "'my t'!"];
  const fill = (): Call => [
    'set',
    sheet(),
    cell(),
    chance(0.7) ? formula(['', '', '', ...prefixes]) : pick(['1', '20', '']),
  ];
  const change = (): Call =>
    pick<() => Call>([
      fill,
      () => [pick(['insertRows', 'deleteRows']), sheet(), pick(rows), int(1, 2)],
      () => [pick(['insertColumns', 'deleteColumns']), sheet(), pick(columns), int(1, 2)],
      () => ['move', sheet(), range(), sheet(), cell()],
      () => ['copy', sheet(), range(), sheet(), range()],
      () =>
        pick<Call>([
          ['renameSheet', sheet(), sheet()],
          ['addSheet', sheet()],
          ['removeSheet', sheet()],
        ]),
      () =>
        pick<Call>([
          ['merge', sheet(), range()],
          ['setNote', sheet(), cell(), 'note'],
          ['freeze', sheet(), pick(rows), 2],
        ]),
      () => ['defineName', 'n', formula(prefixes)],
    ])();
  const look = (): Call => (chance(0.1) ? ['toJSON'] : [pick(['input', 'value']), sheet(), cell()]);
  const batch = (): Call => [
    'batch',
    ...list(() => pick([change, change, look, (): Call => ['fail']])(), { min: 1, max: 4 }),
  ];
  const travel = (): Call => [pick(['undo', 'undo', 'redo'])];
  return [
    ['addSheet', 'S'],
    ['addSheet', 'T'],
    ...list(fill, { max: 20 }),
    ...list(() => pick([change, change, change, look, look, travel, batch])(), { max: 40 }),
    ['toJSON'],
  ];
}

/**
 * The source of a function that gives a digest of all that 2,000 calls see in a workbook of 100,000 formulas.
 * `calls` is source for a list of the next few. The right solutions need up to a second of CPU,
 * and rewriting all formulas in each call needs many minutes.
 */
export function largeSession(calls: string): string {
  return `${PLAY}
    const { createHash } = require('node:crypto');
    let seed = 1;
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const pick = (...options) => options[below(options.length)];
    const height = 900;
    const letters = (at) => (at < 26 ? '' : 'A') + String.fromCharCode(65 + (at % 26));
    const row = () => 2 + below(height - 9);
    const cell = () => letters(1 + below(37)) + row();
    const block = (top = row()) => 'C' + top + ':D' + top;
    const sheet = () => pick('S', 'T', 'My T');
    function inputs(width, make) {
      const made = {};
      for (let at = 1; at <= height; at++) for (let column = 0; column < width; column++) made[letters(column) + at] = make(at, column);
      return made;
    }
    const formula = (at, top = row()) =>
      '=$a0' + at + '*data!$A$1+' + pick('SUM(Data!$c' + (top + 1) + ':$B' + top + ')', "'Data'!$d" + top, "'my t'!$A" + top);
    const book = Workbook.fromJSON({
      sheets: [
        { name: 'Data', inputs: inputs(4, () => String(below(99))) },
        ...['S', 'T', 'My T'].map((name) => ({ name, inputs: inputs(38, (at, column) => (column ? formula(at) : String(at))) })),
      ],
    });
    const seen = createHash('sha256');
    const seconds = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1e6;
    const start = seconds();
    for (let made = 0; made < 2000; ) {
      for (const call of ${calls}) {
        made += call[0] === 'batch' ? call.length : 1;
        const looks = [['input', 'S', 'H9'], below(2) ? ['value', 'T', 'K20'] : [pick('input', 'value'), sheet(), cell()]];
        seen.update(JSON.stringify([call, ...looks].map((one) => play(book, one))));
        if (seconds() - start > 10) return 'only ' + made + ' calls in 10 s of CPU';
        if (process.memoryUsage.rss() > 2 ** 30) return 'over 1 GB after ' + made + ' calls';
      }
    }
    return seen.digest('hex').slice(0, 16);`;
}

/** The digests are those of both right solutions. On sheets of a few rows, these agree with one that rewrites every formula at once. */
export const LARGE: Record<string, [calls: string, digest: string]> = {
  'rows and columns': [
    `((name, at, column) => below(8)
       ? [['insertRows', name, at, 2], ['deleteRows', name, at + pick(0, 0, 1), 2]]
       : [['insertColumns', name, column], ['deleteColumns', name, column]])(pick('Data', sheet()), pick(2, row(), row()), pick('A', 'B', 'C'))`,
    'd7608ffef1cc7412',
  ],
  'moving and renaming what all formulas refer to': [
    `((name) => [['move', 'Data', 'A1', name, 'AZ1'], ['renameSheet', 'Data', 'Old data'], ['move', sheet(), block(), sheet(), cell()],
       ['move', name, 'AZ1', 'Old data', 'A1'], ['copy', sheet(), block(), sheet(), cell()], ['renameSheet', 'Old data', 'DATA']])(sheet())`,
    'a2b2ed8a213e4180',
  ],
  'undo, redo and batches': [
    `[['set', sheet(), cell(), formula(row())], ['insertRows', 'Data', 2], ['deleteRows', 'Data', row()],
      pick(['removeSheet', 'Data'], ['deleteColumns', sheet(), 'A'], ['deleteRows', 'Data', 1, 500]), ['undo'], ['redo'], ['undo'],
      ['batch', ['deleteRows', 'Data', 1], ['input', 'S', 'H9'], ['renameSheet', 'My T', 'U'], ['fail']]]`,
    '71fca663cd889418',
  ],
};
