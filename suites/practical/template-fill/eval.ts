import { allOf, type CheckContext, type Comparison, defineTest, sameData, verdict } from 'evalfarm';
import { mutant, withExport } from '../../support.ts';

function call(template: string, values: object): string {
  return `fill(${JSON.stringify(template)}, ${JSON.stringify(values)})`;
}

async function gives(context: CheckContext, template: string, values: object, text: string): Promise<Comparison> {
  return sameData(await withExport(context, 'template.js', 'fill', `return ${call(template, values)}`), text);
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
    'fills every placeholder': (context) =>
      gives(
        context,
        '{{item_1}} × {{  count }}\n  {not one} <{{ item_1 }}>{{count}}\n',
        { item_1: 'Tape', count: 3 },
        'Tape × 3\n  {not one} <Tape>3\n',
      ),
    'reaches into nested objects': (context) =>
      gives(
        context,
        '{{ parcel.size.cm }} cm by {{parcel.carrier}}',
        { parcel: { size: { cm: 30 }, carrier: 'rail' }, carrier: 'air' },
        '30 cm by rail',
      ),
    'falls back for missing values': (context) =>
      gives(
        context,
        '[{{ note | no note }}][{{gift.text|none}}][{{ coupon | }}][{{ box.kind.label | plain }}][{{ door | any }}]',
        { note: null, gift: null, door: 'back' },
        '[no note][none][][plain][back]',
      ),
    'zero, false and empty text are values': (context) =>
      gives(context, '{{ due | ? }}/{{ paid }}/{{ memo | ? }}/', { due: 0, paid: false, memo: '' }, '0/false//'),
    'one error names all that is missing': async (context) => {
      const attempt = call('{{ shop_id }} {{ total_due }} {{ depot.gate }} {{ extra_note | - }}', { shop_id: 1 });
      const body = `try { ${attempt}; return null; } catch (error) { return String(error.message); }`;
      const message = await withExport(context, 'template.js', 'fill', body);
      if (typeof message !== 'string') return verdict(false, 'nothing was thrown');
      return allOf(
        ...['total_due', 'depot.gate'].map((name) => verdict(message.includes(name), `"${message}" lacks ${name}`)),
      );
    },
    'inserts values literally': (context) =>
      gives(
        context,
        '{{ first }} / {{ second }} / {{ third }}',
        { first: '{{ second }}', second: '$& $1 $$ <b>', third: '{{first}}' },
        '{{ second }} / $& $1 $$ <b> / {{first}}',
      ),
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
