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

type Call = [template: string, values: object | null];
type Values = Record<string, unknown>;

const PLACEHOLDER = /\{\{ *([\w.]+) *(?:\|(.*?))?\}\}/gs;
/** The punctuation that has no meaning in a placeholder. */
const MARKS = [...'!"#$%&\'()*+,-/:;<=>?@[\\]^`~'];
const SPACES = [' ', '  ', '\n', '\r\n', '\r', '\t', '\u00a0', '\u2028', '\ufeff'];
const PIECES = [
  ...MARKS,
  ...SPACES,
  ...'aZ0.|_\0\x01\ue000é🙂',
  'e\u0301',
  '$&',
  '$1',
  '$$',
  '\\n',
  '&amp;',
  '%s',
  'count',
];
const TEXTS = [
  ...['', ' ', 'Dear ', '\n  ', '\n\n\n', '\\', '$', '{', '{{', '{{ stray ', ' }} ', '{count}', '{ {count} }'],
  ...['{{}} ', '{{ }} ', '{{ | x }} ', '{{ two words }} ', '{{ count } ', 'constructor'],
];
const FALLBACKS = ['none', '', 'count', '|', 'a|b', '"n/a"', "''", '0', '007', 'null', 'undefined', 'a}b', '{net} ?'];
const FLAT = {
  ...{ count: 3, Count: 'many', item_1: 'Tape', _: 'x', '2nd': -1.5, 7: 'seven', '007': 'agent', null: 'none' },
  ...{ constructor: 'Kim', hasOwnProperty: 'no', length: 2, this: 'that', ['__proto__']: 'own' },
  ['abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789'.repeat(5)]: 'long',
};
const NESTED = {
  parcel: { size: { cm: 30, box: { lid: { kind: 'flap' } } }, carrier: 'rail', stops: ['Oslo', { city: 'Bergen' }] },
  carrier: 'air',
  'parcel.carrier': 'sea',
  parcel_carrier: 'road',
  flat: FLAT,
  deep: Array.from({ length: 120 }).reduce((next) => ({ next }), 'end'),
};
const NESTED_NAMES = [
  ...['parcel.carrier', 'carrier', 'parcel_carrier', 'parcel.size', 'parcel.size.cm', 'parcel.size.box.lid.kind'],
  ...['parcel.stops.0', 'parcel.stops.1.city', 'parcel.stops.length', 'carrier.length', `deep${'.next'.repeat(120)}`],
  ...Object.keys(FLAT).map((name) => `flat.${name}`),
];
const GAPS = {
  ...{ shop_id: 1, memo_a: null, gift_b: { wrap_c: null }, zero_d: 0, list_e: [null], text_f: '' },
  ...{ 'depot.gate.no': 'a flat key', valueOf: null },
};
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
  'Shop_Id',
  'list_e.0',
  'list_e.1',
  'text_f.unit',
  'valueOf',
];
const EMPTY = {
  due: 0,
  paid: false,
  memo: '',
  gap: ' ',
  list: [],
  none: {},
  order: { due: 0, paid: false, memo: '', list: [] },
};
const EMPTY_NAMES = [...Object.keys(EMPTY), ...Object.keys(EMPTY.order).map((name) => `order.${name}`), 'memo.length'];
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
  ['{{ second }}'],
  0.1 + 0.2,
  1e-7,
  '1.50',
  PIECES.join('').repeat(20),
];

function valueAt(values: unknown, name: string): unknown {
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

function placeholder({ pick, chance, text }: Random, names: string[], fallbackChance: number): string {
  const space = (): string => pick(['', ' ', '   ', '', ' ', ' '.repeat(40)]);
  // White space is only inside it, since the prompt does not say which kinds are "spaces".
  const fallback = (): string =>
    chance() ? pick(FALLBACKS) : pick(MARKS) + text(PIECES, { max: chance(0.02) ? 300 : 6 }) + pick(MARKS);
  if (chance(fallbackChance)) return `{{${space()}${pick(names)}${space()}|${space()}${fallback()}${space()}}}`;
  return `{{${space()}${pick(names)}${space()}}}${chance(0.1) ? '}' : ''}`;
}

function otherText({ pick, chance, text }: Random): string {
  if (chance(0.1)) return `{{ ${pick(['count', ''])}${pick(MARKS)}${pick(['count', ''])} }} `;
  return chance(0.6) ? pick(TEXTS) : text(PIECES, { max: 5 });
}

function template(random: Random, names: string[], fallbackChance: number): string {
  const part = (): string => placeholder(random, names, fallbackChance) + otherText(random);
  return otherText(random) + someOf(random, part).join('');
}

/** Each template is first tried while its values are still empty, which must leave nothing behind. */
const FILL = nodeFunction(`
  const { fill } = require('./template.js');
  return (template, values) => {
    const given = values && {}, before = JSON.stringify(values);
    try { fill(template, given); } catch {}
    if (values) Object.defineProperties(given, Object.getOwnPropertyDescriptors(values));
    const text = fill(template, given);
    if (JSON.stringify(given) !== before) throw new Error('the values were changed');
    return text;
  };`);

function fills(input: (random: Random) => Call): GeneratedCheck {
  return generated({ input, program: FILL, oracle: filled });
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
      template(random, Object.keys(FLAT), 0) + random.pick(['', ' {{ count', ' {{ count | x']),
      { ...FLAT, count: random.int(1, 3) },
    ]),
    'reaches into nested objects': fills((random) => [template(random, NESTED_NAMES, 0.2), NESTED]),
    'falls back for missing values': fills((random) => [
      template(random, [...ABSENT_NAMES, 'shop_id', 'count'], 1),
      random.chance(0.1) ? null : { ...GAPS, count: 3 },
    ]),
    'zero, false and empty text are values': fills((random) => [template(random, EMPTY_NAMES, 0.5), EMPTY]),
    'one error names all that is missing': generated({
      input: (random): Call => {
        const parts = [
          template(random, [...ABSENT_NAMES, 'zero_d'], 0.3),
          ...(random.chance() ? someOf(random, (index) => `{{line_${index}}}`) : []),
          placeholder(random, ABSENT_NAMES, 0),
          template(random, ['shop_id', 'due_1'], 1),
        ];
        return [parts.join(''), random.chance(0.05) ? null : GAPS];
      },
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
        template(random, ['first', 'second', 'inner.first'], 0.3),
        { first: random.pick(LITERALS), second: random.pick(LITERALS), inner: { first: random.pick(LITERALS) } },
      ]);
      // JSON cannot carry these. It gives those that did not go in as String() gives them.
      const body = `
        class Customer { get name() { return 'Kim'; } }
        const odd = [
          NaN, -Infinity, -0, 10n, Symbol('s'), () => 1, new Date(0), new Date(NaN), new Map(), new Set([1]), /a/g,
          new Error('e'), Buffer.from('b'), { valueOf: () => 5, toString: () => '5 kr' }, { [Symbol.toPrimitive]: () => 'p' },
          { toString: () => fill('{{ inner }}', { inner: 1 }) },
        ];
        const bare = Object.assign(Object.create(null), { name: 'Bo' });
        bare.self = bare;
        const values = Object.create({ customer: new Customer(), bare, call: function send() {}, unset: undefined });
        return [
          odd.filter((a) => fill('{{a}} {{a|x}} {{b.a}}', { a, b: { a } }) !== [a, a, a].map(String).join(' ')).map(String),
          fill('{{customer.name}} {{bare.self.name}} {{call.name}} {{unset|x}} {{unset.name|y}}', values),
          fill('{{name}}', bare) + fill('{{name|!}}', undefined),
          fill('{{a}},'.repeat(20000), { a: 'xy' }).length,
        ];`;
      return allOf(
        await plain(context),
        sameData(await withExport(context, 'template.js', 'fill', body), [[], 'Kim Bo send x y', 'Bo!', 60_000]),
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
      'one-line-fallbacks': mutant('template.js', ['/gs;', '/g;']),
      'flat-names': mutant('template.js', ["name.split('.')", '[name]']),
      'empty-fallback-is-none': mutant('template.js', ['fallback !== undefined', 'fallback?.trim()']),
      'expands-values': mutant('template.js', [
        'String(value)',
        'String(value).replace(PLACEHOLDER, (_, key) => values[key])',
      ]),
    },
  },
});
