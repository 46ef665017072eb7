import { allOf, defineTest, type GeneratedCheck, pythonScript, type Random, sameText, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, digits, generatedWith } from '../inputs.ts';

/** A passage, and what must become of it. One without the second must stay as it is. */
type Piece = [before: string, after?: string];
type Draw = (random: Random) => Piece;

const OCTETS = [1, 0, 9, 10, 99, 100, 127, 192, 199, 200, 209, 249, 250, 255];
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
/** None has a combining mark, since it is open whether that is a letter. */
const FOREIGN_WORDS = ['νίκος', 'ნინო', 'արամ', 'דוד', 'علي', '민준', 'nguyễn', 'ሰላም', 'さくら', '𞤀𞤣𞤤𞤢𞤥'];
const LABELS = [
  'example',
  'Mail',
  'eu-1',
  'my-own-shop',
  'a',
  '123',
  '3com',
  'xn--bcher-kva',
  'münchen',
  'x'.repeat(63),
  '192.0.2.1',
  '303-555-0117',
  ...FOREIGN_WORDS,
];
const LAST_LABELS = ['com', 'COM', 'co.uk', 'b', 'photography', 'xn--p1ai', 'рф', 'გე', '한국', 'local', 'zip'];
const LOOKALIKES = [
  ...[
    '7.10.2.33.1',
    '1.2.3.4.5.6.7.8',
    '3.11.2',
    '2024.1.2.3.4',
    '1.2.3.4.999',
    '1.2..3.4',
    '1. 2. 3. 4',
    '1x2x3x4',
    '2001:db8::7',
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
    '77-303-555-0117',
    '303-555-0117-88',
    '(617) 555-0190-88',
    '303/555/0117',
    '303-\n555-0117',
    '123-45-6789',
    '303-555.0117',
    '303.555-0117',
    '303 555 0117',
    '3035550117',
    '555-0117',
    '303-555-011',
    '30-555-0117',
    '303-55-0117',
  ],
  ...[
    '(617) 555.0190',
    '(617)555-0190',
    '617) 555-0190',
    '(617 555-0190',
    '(617)\n555-0190',
    '(617)\t555-0190',
    '(617)  555-0190',
    '(617) 555 0190',
    '(61) 555-0190',
    '+1 vote',
  ],
  ...[
    '@support',
    '@example.com',
    'root@localhost',
    'root@localhost.',
    'root@localhost,com',
    'root@',
    'desk@ example.com',
    `${'a'.repeat(60)}@${'b'.repeat(60)}`,
    'desk at example.com',
    'desk @ example.com',
    '[EMAIL]',
    '[IP]',
  ],
];
/** None of these can be part of an email address. */
const MARKS = [...'!"#$%&\'()*,/:;<=>?[\\]^`{|}~“”«—…。🙂'];
const AROUND = [
  ['', ''],
  ['<', '>'],
  ['(', ')'],
  ['[', ']'],
  ['', '.'],
  ['', '...'],
  ['', '...and'],
  ['', '-'],
  ['', '+'],
  ['mailto:', ':'],
  ['id=', '&x'],
  ['http://', '/24'],
  ['50%', "'s"],
  ['version ', ' 7'],
  ['(', ''],
  ['', ')'],
];
/** In front of an email address, most of these would be part of it. */
const AROUND_NUMBERS = [
  ['tel.', '.Thanks'],
  ['see...', ''],
  ['-', '-'],
  ['_', '_'],
  ['連絡は', 'まで'],
  ...['floor 1 ', 'part ', '+44 ', '+11 ', '+1\n', '+1\t', '+1  '].map((before) => [before, '']),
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
  '\r',
  '\0',
  '\n> ',
  ' e\u0301 ﬁ ２ \u200b\ufeff \\1 &amp; %40 \x1b[0m ',
];

function phoneNumber({ int, pick }: Random): string {
  const [area, exchange, line] = [3, 3, 4].map((width) => digits(int(0, 10 ** width - 1), width));
  return pick([`${area}-${exchange}-${line}`, `${area}.${exchange}.${line}`, `(${area}) ${exchange}-${line}`]);
}

function octets({ pick, int, chance }: Random): number[] {
  if (chance(0.1))
    return pick([
      [0, 0, 0, 0],
      [127, 0, 0, 1],
      [192, 168, 0, 1],
      [255, 255, 255, 255],
    ]);
  return [0, 1, 2, 3].map(() => (chance() ? pick(OCTETS) : int(0, 255)));
}

const email: Draw = ({ pick, text, list }) => {
  const local = pick([
    () => text('azAZ09._+-', { min: 1, max: 8 }),
    () => text(`${LETTERS}._+-`, { min: 1, max: 80 }),
    () =>
      pick(['303-555-0117', '415.555.0162', '192.0.2.1', 'sms+303-555-0117', 'josé', 'Øst.müller', 'иван', 'noreply']),
    () => pick(FOREIGN_WORDS),
  ])();
  const labels = list(() => pick(LABELS), { min: 1, max: pick([1, 2, 6]) });
  return [`${local}@${labels.join('.')}.${pick(LAST_LABELS)}`, '[EMAIL]'];
};

const phone: Draw = (random) => [random.pick(['', '+1 ']) + phoneNumber(random), '[PHONE]'];

const address: Draw = (random) => {
  if (random.chance(0.05)) return [`${octets(random).join('.')}-${octets(random).join('.')}`, '[IP]-[IP]'];
  const port = random.pick(['', '', ':80', ':8080', ':65535']);
  return [octets(random).join('.') + port, `[IP]${port}`];
};

const personal: Draw = (random) => random.pick([email, phone, address])(random);

const lookalike: Draw = (random) => {
  const { chance, pick, int } = random;
  if (chance(0.2)) return personal(random);
  if (chance(0.1)) {
    // The same digits, once alone and once within a longer number.
    const [number, label] = chance() ? [octets(random).join('.'), '[IP]'] : [phoneNumber(random), '[PHONE]'];
    return [`${number} ${number}0000`, `${label} ${number}0000`];
  }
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
  const marks = [random.pick(MARKS), random.pick(MARKS)];
  const [open, close] = random.chance(0.4)
    ? marks
    : random.pick(after === '[EMAIL]' ? AROUND : [...AROUND, ...AROUND_NUMBERS]);
  return [`${open}${before}${close}`, `${open}${after}${close}`];
};

function scrubs(draw: Draw, spacing = [' ', '\n', ' and '], ends = ['\n'], examples: Piece[][] = []): GeneratedCheck {
  return generatedWith(examples, {
    input: (random): Piece[] => {
      const { list, pick } = random;
      const pieces = list((index): Piece[] => [[index > 0 ? pick(spacing) : ''], draw(random)], {
        max: pick([2, 300, 300, 300]),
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
    count: 10,
  });
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `We want to share support tickets like ticket.txt without the personal data in them. Write scrub.py, which copies
stdin to stdout and replaces:

- email addresses with [EMAIL]. Before the @ they have letters, digits and any of . _ + -, and after it a domain with at
  least one dot. Letters of any alphabet count, on both sides.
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
      // It ends with a byte that is not UTF-8.
      const command = String.raw`{ cat; printf '\377'; } | python3 scrub.py | LC_ALL=C sed 's/\xff/(the byte)/'`;
      const long = sameText(
        await context.exec(command, { stdin }),
        `${'[EMAIL], [PHONE] or [IP] é '.repeat(3000)}(the byte)`,
      );
      const examples: Piece[][] = [[], [[' \n\n']], [['\ufeffHello \r\n\r\n']], [['192.0.2.1', '[IP]']]];
      return allOf(await scrubs(punctuated, SPACING, ['', '\n', '  ', '\n\n', '\r\n'], examples)(context), long);
    },
  },
  solutions: {
    wrong: {
      'keeps-country-code': mutant('scrub.py', [String.raw`(?:\+1 )?`, '']),
      'any-three-digits': mutant('scrub.py', [String.raw`25[0-5]|2[0-4]\d|1?\d?\d`, String.raw`\d{1,3}`]),
      'first-match-only': mutant('scrub.py', ['label, text)', 'label, text, count=1)']),
      'lower-case-emails': mutant('scrub.py', [String.raw`[\w.+-]+@`, '[a-z0-9_.+-]+@']),
      'one-hyphenated-label': mutant('scrub.py', ['.{DOMAIN_PART})', String.raw`.\w+)`]),
      'three-octets': mutant('scrub.py', ['{{3}}', '{{2}}']),
    },
  },
});
