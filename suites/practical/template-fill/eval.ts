import {
  allOf,
  defineTest,
  type GeneratedCheck,
  generated,
  nodeFunction,
  type Random,
  sameData,
  verdict,
} from 'evalfarm';
import { mutant, withExport } from '../../support.ts';
import { someOf } from '../inputs.ts';

type Call = [template: string, values: object];
type Values = Record<string, unknown>;

const PLACEHOLDER = /\{\{ *([\w.]+) *(?:\|(.*?))?\}\}/g;
const TEXTS = [
  ' ',
  '',
  'Dear ',
  '\n  ',
  '\r\n',
  '\t',
  ' × café 🙂',
  '{not one}',
  ' }} ',
  '{ {count} }',
  ' | ',
  '$& $1 $$',
  '\\',
  '<b>&',
  '{{}} ',
  '{{ two words }} ',
  '{{ a-b }} ',
];
const FALLBACKS = ['none', '', 'no  note', 'count', 'a|b', '$& $1', '"n/a"', '0', 'a}b', 'à 10.5 € {net} ?'];
const FLAT = { count: 3, Count: 'many', item_1: 'Tape', _: 'x', '2nd': -1.5 };
const NESTED = {
  parcel: { size: { cm: 30, box: { lid: { kind: 'flap' } } }, carrier: 'rail', stops: ['Oslo', 'Bergen'] },
  carrier: 'air',
  'parcel.carrier': 'sea',
};
const NESTED_NAMES = ['parcel.carrier', 'carrier', 'parcel.size.cm', 'parcel.size.box.lid.kind', 'parcel.stops.1'];
const GAPS = { shop_id: 1, memo_a: null, gift_b: { wrap_c: null }, zero_d: 0 };
const ABSENT_NAMES = [
  'total_due',
  'total_due_2',
  'memo_a',
  'memo_a.shop_id',
  'gift_b.wrap_c',
  'gift_b.wrap_c.tone',
  'gift_b.shop_id',
  'depot.gate.no',
  'zero_d.unit',
  'SHOP_ID',
  'shop_id.unit',
  'due_1',
];
const EMPTY = { due: 0, paid: false, memo: '', gap: ' ', list: [], order: { due: 0, paid: false, memo: '' } };
const LITERALS = [
  '{{ second }}',
  '{{first}}',
  '{{ nowhere }}',
  '{{ nowhere | x }}',
  '{{',
  '}}',
  "$& $1 $$ $` $'",
  '<b> & "q"',
  ' padded\n',
  '\\n',
  'null',
  'undefined',
  1e21,
  1234567.125,
  true,
  [1, [2, null]],
  { a: 1 },
];

function valueAt(values: object, name: string): unknown {
  return name.split('.').reduce<unknown>((object, key) => (object as Values | undefined)?.[key], values);
}

function filled([template, values]: Call): string {
  return template.replace(PLACEHOLDER, (_, name, fallback) => String(valueAt(values, name) ?? fallback.trim()));
}

function missingNames([template, values]: Call): string[] {
  return [...template.matchAll(PLACEHOLDER)].flatMap(([, name = '', fallback]) =>
    fallback === undefined && valueAt(values, name) == null ? [name] : [],
  );
}

function placeholder({ pick, chance }: Random, names: string[], fallbackChance: number): string {
  const space = (): string => pick(['', ' ', '   ']);
  return `{{${space()}${pick(names)}${space()}${chance(fallbackChance) ? `|${space()}${pick(FALLBACKS)}${space()}` : ''}}}`;
}

function template(random: Random, names: string[], fallbackChance: number): string {
  const { pick } = random;
  return pick(TEXTS) + someOf(random, () => placeholder(random, names, fallbackChance) + pick(TEXTS)).join('');
}

function fills(input: (random: Random) => Call): GeneratedCheck {
  return generated({ input, program: nodeFunction("return require('./template.js').fill"), oracle: filled });
}

export default defineTest({
  tags: ['single-file'],
  prompt: `Our notification texts need placeholders. Write template.js, a CommonJS module without dependencies that exports
{ fill }. fill(template, values) returns the template with its placeholders replaced, and all other text as it was:

    fill('Order {{ id }} ships to {{address.city}} {{ eta | soon }}.', { id: 42, address: { city: 'Oslo' } })
    // 'Order 42 ships to Oslo soon.'

- A name consists of letters, digits and underscores, and dots reach into nested objects. Spaces around the name and
  around the fallback do not count.
- A value is missing only if it, or an object on the way to it, is undefined or null. Then the fallback after the "|"
  is used, which is plain text and may be empty.
- If values are missing that have no fallback, throw one Error whose message lists the names of all of them.
- Values go in exactly as String() gives them. They come from customers, so never treat them as templates.`,
  checks: {
    'fills every placeholder': fills((random) => [
      template(random, Object.keys(FLAT), 0) + random.pick(['', '{{ count']),
      { ...FLAT, count: random.int(1, 3) },
    ]),
    'reaches into nested objects': fills((random) => [template(random, NESTED_NAMES, 0), NESTED]),
    'falls back for missing values': fills((random) => [
      template(random, [...ABSENT_NAMES, 'shop_id', 'count'], 1),
      { ...GAPS, count: 3 },
    ]),
    'zero, false and empty text are values': fills((random) => [
      template(random, ['due', 'paid', 'memo', 'gap', 'list', 'order.due', 'order.paid', 'order.memo'], 0.5),
      EMPTY,
    ]),
    'one error names all that is missing': generated({
      input: (random): Call => [
        template(random, [...ABSENT_NAMES, 'zero_d'], 0.3) + placeholder(random, ABSENT_NAMES, 0),
        GAPS,
      ],
      program: nodeFunction(`
        const { fill } = require('./template.js');
        return (...args) => {
          try { fill(...args); } catch (error) { return error instanceof Error ? error.message : null; }
        };`),
      oracle: missingNames,
      compare: (message, missing) => {
        if (typeof message !== 'string') return verdict(false, 'no Error was thrown');
        const named: string[] = message.match(/\w+(\.\w+)*/g) ?? [];
        // A message may say where the way to a value ends.
        const isSpare = (name: string): boolean => !missing.some((one) => `${one}.`.startsWith(`${name}.`));
        return allOf(
          ...missing.map((name) => verdict(named.includes(name), `"${message}" lacks ${name}`)),
          ...[...ABSENT_NAMES, 'zero_d']
            .filter(isSpare)
            .map((name) => verdict(!named.includes(name), `"${message}" names ${name}, which needs no value`)),
        );
      },
    }),
    'inserts values literally': async (context) => {
      const plain = fills((random) => [
        template(random, ['first', 'second'], 0.2),
        { first: random.pick(LITERALS), second: random.pick(LITERALS) },
      ]);
      // JSON cannot carry these.
      const body = `
        class Customer { get name() { return 'Kim'; } }
        const values = {
          nan: NaN, big: 10n, symbol: Symbol('s'), money: { valueOf: () => 5, toString: () => '5 kr' }, call: () => 1,
          date: new Date(0), customer: new Customer(), unset: undefined,
        };
        const text = fill('{{nan|x}} {{big}} {{symbol}} {{money}} {{call}} {{customer.name}} {{unset|x}} {{date}}', values);
        return text.replace(String(values.date), 'DATE');`;
      return allOf(
        await plain(context),
        sameData(await withExport(context, 'template.js', 'fill', body), 'NaN 10 Symbol(s) 5 kr () => 1 Kim x DATE'),
      );
    },
  },
  solutions: {
    wrong: {
      partial: mutant(
        'template.js',
        ['value !== undefined && value !== null', 'value'],
        ['missing.add(name);', "throw new Error('Missing value: ' + name);"],
      ),
      'flat-names': mutant('template.js', ["name.split('.')", '[name]']),
      'empty-fallback-is-none': mutant('template.js', ['fallback !== undefined', 'fallback?.trim()']),
      'expands-values': mutant('template.js', [
        'String(value)',
        'String(value).replace(PLACEHOLDER, (_, key) => values[key])',
      ]),
    },
  },
});
