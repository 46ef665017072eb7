import {
  allOf,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameText,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, digits } from '../inputs.ts';

/** A passage, and what must become of it. One without the second must stay as it is. */
type Piece = [before: string, after?: string];
type Draw = (random: Random) => Piece;

const OCTETS = [1, 0, 9, 10, 99, 100, 127, 192, 199, 200, 209, 249, 250, 255];
const DOMAINS = [
  'example.com',
  'mail.Example.COM',
  'eu-1.mail.example.co.uk',
  '123.example',
  'a.b',
  'shop.photography',
  '192.0.2.1.example.net',
  '303-555-0117.example.com',
];
const LOOKALIKES = [
  ...[
    '7.10.2.33.1',
    '1.2.3.4.5.6.7.8',
    '3.11.2',
    '1198.51.100.7',
    '198.51.100.1000',
    '1,2,3,4',
    '10-0-0-1',
    '2025-04-18',
    '12:30:45',
  ],
  ...[
    '9303-555-0117',
    '303-555-01178',
    '9303.555.0117',
    '303.555.01178',
    '(617) 555-01901',
    '+1 303-555-01178',
    '(6170) 555-0190',
  ],
  ...[
    '5.303.555.0117',
    '303.555.0117.5',
    '303-555.0117',
    '303.555-0117',
    '303 555 0117',
    '3035550117',
    '555-0117',
    '303-555-011',
    '30-555-0117',
    '303-55-0117',
  ],
  ...['(617) 555.0190', '(617)555-0190', '617) 555-0190', '(617 555-0190', '(617)\n555-0190', '+1 vote'],
  ...[
    '@support',
    '@example.com',
    'root@localhost',
    'root@localhost.',
    'desk at example.com',
    'desk @ example.com',
    '[EMAIL]',
    '[IP]',
  ],
];
const AROUND = [
  ['', ''],
  ['<', '>'],
  ['(', ')'],
  ['[', ']'],
  ['"', '"'],
  ["'", "'"],
  ['', '.'],
  ['', '...'],
  ['', '?!'],
  ['to:', ':'],
  ['id=', '&x'],
  ['“', '”'],
  ['*', '*'],
  ['50%', '/x'],
  ['(', ''],
  ['', ')'],
];
const SPACING = [
  ' ',
  '\n',
  '  ',
  '\t',
  '\n\n\n',
  ' \n  ',
  '\r\n',
  ',',
  ';',
  '. ',
  ' – Café ',
  '\u00a0',
  '\f',
  '\u2028',
];

function phoneNumber({ int, pick }: Random): string {
  const [area, exchange, line] = [int(100, 999), int(100, 999), digits(int(0, 9999), 4)];
  return pick([`${area}-${exchange}-${line}`, `${area}.${exchange}.${line}`, `(${area}) ${exchange}-${line}`]);
}

function octets({ pick, int, chance }: Random): number[] {
  return [0, 1, 2, 3].map(() => (chance() ? pick(OCTETS) : int(0, 255)));
}

const email: Draw = ({ chance, pick, text }) => {
  const local = chance(0.2)
    ? pick(['303-555-0117', '415.555.0162', '192.0.2.1', 'sms+303-555-0117'])
    : text('azAZ09._+-', { min: 1, max: 8 });
  return [`${local}@${pick(DOMAINS)}`, '[EMAIL]'];
};

const phone: Draw = (random) => [random.pick(['', '+1 ']) + phoneNumber(random), '[PHONE]'];

const address: Draw = (random) => {
  const port = random.pick(['', '', ':80', ':65535']);
  return [octets(random).join('.') + port, `[IP]${port}`];
};

const personal: Draw = (random) => random.pick([email, phone, address])(random);

const lookalike: Draw = (random) => {
  const { chance, pick, int } = random;
  if (chance(0.2)) return personal(random);
  return [
    chance(0.8)
      ? pick(LOOKALIKES)
      : octets(random)
          .with(int(0, 3), pick([256, 260, 299, 300, 999]))
          .join('.'),
  ];
};

const punctuated: Draw = (random) => {
  const [before, after = before] = personal(random);
  // A dot or dash in front would be part of an email address.
  const beforeNumbers =
    after === '[EMAIL]'
      ? []
      : [
          ['tel.', ''],
          ['see...', ''],
          ['-', '-'],
          ['floor 1 ', ''],
        ];
  const [open, close] = random.pick([...AROUND, ...beforeNumbers]);
  return [`${open}${before}${close}`, `${open}${after}${close}`];
};

function scrubs(draw: Draw, spacing = [' ', '\n', ' and '], ends = ['\n']): GeneratedCheck {
  return generated({
    input: (random) => {
      const { list, pick } = random;
      const pieces = list((index): Piece[] => [[index > 0 ? pick(spacing) : ''], draw(random)], {
        max: pick([2, 150, 150]),
      });
      return [[pick(['', ...ends])], ...pieces.flat(), [pick(ends)]] as Piece[];
    },
    program: adapt(pythonScript('scrub.py'), (pieces: Piece[]) => pieces.map(([before]) => before).join('')),
    oracle: (pieces) => pieces.map(([before, after = before]) => after).join(''),
    compare: (output, expected) =>
      allOf(
        sameText(output, expected),
        verdict(output.stdout === expected, 'line endings or the space at the end have changed'),
      ),
    count: 16,
  });
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `We want to share support tickets like ticket.txt without the personal data in them. Write scrub.py, which copies
stdin to stdout and replaces:

- email addresses with [EMAIL]. Before the @ they have letters, digits and any of . _ + -, and after it a domain with at
  least one dot.
- phone numbers with [PHONE]. They are written as 202-555-0143, 202.555.0143 or (202) 555-0143. A "+1 " in front is
  part of the number.
- IPv4 addresses with [IP]: four numbers from 0 to 255, joined by dots. A port after one stays.

Digits that are only part of a longer number are not a phone number or an IP address: keep the part number
4202-555-01439 and the version 1.2.3.4.5. Everything else must come through unchanged too, including spacing and the
punctuation around what you replace.`,
  checks: {
    'redacts email addresses': scrubs(email),
    'redacts phone numbers in each form': scrubs(phone),
    'redacts IP addresses': scrubs(address),
    'keeps what only looks like personal data': scrubs(lookalike),
    'keeps punctuation and spacing': async (context) => {
      // One long line, so that data lies across the end of any buffer.
      const stdin = 'desk@example.com, 303-555-0117 or 192.0.2.9 é '.repeat(3000);
      const long = sameText(
        await context.exec('python3 scrub.py', { stdin }),
        '[EMAIL], [PHONE] or [IP] é '.repeat(3000),
      );
      return allOf(await scrubs(punctuated, SPACING, ['', '\n', '  ', '\n\n', '\r\n'])(context), long);
    },
  },
  solutions: {
    wrong: {
      'keeps-country-code': mutant('scrub.py', [String.raw`(?:\+1 )?`, '']),
      'any-three-digits': mutant('scrub.py', [String.raw`25[0-5]|2[0-4]\d|1?\d?\d`, String.raw`\d{1,3}`]),
      'first-match-only': mutant('scrub.py', ['label, text)', 'label, text, count=1)']),
      'lower-case-emails': mutant('scrub.py', [String.raw`[\w.+-]+@`, '[a-z0-9_.+-]+@']),
      'three-octets': mutant('scrub.py', ['{{3}}', '{{2}}']),
    },
  },
});
