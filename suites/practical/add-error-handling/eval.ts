import {
  allOf,
  type CommandOutput,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  pythonScript,
  type Random,
  sameData,
  sameText,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, ascending, type Endings, endings, generatedWith, groupBy, runOnLines } from '../inputs.ts';

interface Batch extends Endings {
  lines: string[];
}

interface Expected {
  totals: string;
  badLines: number[];
}

/** As they are written in JSON. */
const SENSORS = [
  ...[
    'roof',
    'cellar',
    'Roof',
    ' roof',
    'roof ',
    'roof 9',
    'roof 10',
    '',
    ' ',
    '12',
    'NaN',
    'null',
    'très '.repeat(60),
  ],
  ...['küche', 'k\\u00fcche', 'ku\u0308che', 'kz', '屋根 🌡', '屋根 \\ud83c\\udf21', '#1 // %s {0}', '\\"a\\"\\t\\\\'],
];
/** Sums of these are exact, in whatever order they are added. */
const SAMPLES = ['4', '6.5', '-2', '0', '-0.0', '0.25', '-0.03125', '1e3', '-125E-3', '1.5e+2', '-9999', '5000000000'];
const OTHER_FIELDS = [
  '"note": "NaN\u2028\ufffd"',
  '"unit": null',
  '"error": true',
  '"last": {"sensor": 1, "samples": [[]]}',
];
const BLANKS = ['', '  ', '\t', ' \f\v'];
const WHOLE = '{"sensor": "porch", "samples": [1]}';
const NOT_JSON = [
  ...[
    'sensor offline',
    '# comment',
    '// comment',
    '}',
    ',',
    '\0\0',
    '\u200b',
    '100% {lost}',
    'page\fbreak\u2028here\u0085',
  ],
  ...['{"sensor": "roof", "sam', '{"sensor": "porch", "samples": [1', '{"sensor": "porch",', '"samples": [1]}'],
  ...[`${WHOLE},`, `${WHOLE} ${WHOLE}`, `${WHOLE} # ok`, `${WHOLE}\0`, `12:00 ${WHOLE}`, '['.repeat(2000)],
  ...[WHOLE.replaceAll('"', "'"), WHOLE.replace('porch', 'por\tch'), WHOLE.replace('}', ',}')],
  ...['1,', '01', '+1', '.5', '1.', '0x1', '1_0'].map((sample) => WHOLE.replace('1', sample)),
];
const WRONG_SHAPES = [
  ...[
    '{}',
    '{"samples": [1]}',
    '{"sensor": "porch"}',
    '{"sensor": "a\\nb", "samples": "c\\nd"}',
    '{"Sensor": "porch", "samples": [1]}',
    '{"sensor": 12, "samples": []}',
    `{"record": ${WHOLE}}`,
  ],
  ...[
    '["roof", [1]]',
    '["sensor", "samples"]',
    `[${WHOLE}]`,
    '[]',
    'null',
    'false',
    '0',
    '7',
    '7'.repeat(4400),
    JSON.stringify(WHOLE),
    '""',
    '"sensor samples"',
  ],
  ...['12', '1.5', '0', 'null', 'true', '["roof"]', '{}'].map((sensor) => `{"sensor": ${sensor}, "samples": [1]}`),
  ...['5', '0', '1.5', 'null', '""', '"[1]"', '"12"', '{}', '{"1": 2}', 'false'].map(
    (samples) => `{"sensor": "porch", "samples": ${samples}}`,
  ),
];
const NOT_NUMBERS = [
  ...['"n/a"', '""', '"3"', '"a\\nb"', 'null', 'true', 'false', '[1]', '[]', '{}', 'NaN', 'Infinity', '-Infinity'],
  ...['null, "n/a"', `${'9'.repeat(400)}, null`, `${'1,'.repeat(1100)}null`],
];
/** One for each way in which a record can be bad. */
const FAULTS = [
  ...['sensor offline', '{"sensor": "ro', `${WHOLE} x`, '['.repeat(2000), '7'.repeat(4400), 'null', '[]', '"a"', '{}'],
  ...['{"samples": [1]}', '{"sensor": "porch"}', WHOLE.replace('"porch"', '12'), WHOLE.replace('[1]', '5')],
  ...['"3"', 'null', 'true', '[1]', 'NaN', '-Infinity'].map((sample) => WHOLE.replace('1', sample)),
];
/** Whether these numbers are too large for a good record is open, but they must not end the run. */
const HUGE = ['9'.repeat(400), '9'.repeat(4400), '1e999'];

type Line = (random: Random) => string;

const good: Line = ({ pick, list }) => {
  const [sensor, samples] = [`"sensor": "${pick(SENSORS)}"`, `"samples": [${list(() => pick(SAMPLES), { max: 3 })}]`];
  return pick([
    `{${sensor}, ${samples}}`,
    ` {${samples},\t${sensor}} `,
    `{${pick(OTHER_FIELDS)}, ${sensor}, ${samples}}`,
  ]);
};
const notJson: Line = ({ pick }) => pick(NOT_JSON);
const wrongShape: Line = ({ pick }) => pick(WRONG_SHAPES);
const halfGood: Line = ({ pick, list, shuffle }) =>
  `{"sensor": "${pick(['roof', 'porch'])}", "samples": [${shuffle([...list(() => pick(SAMPLES), { max: 3 }), pick(NOT_NUMBERS)])}]}`;
const anyBad: Line = (random) => random.pick([notJson, wrongShape, halfGood])(random);

function recordOf(line: string): { sensor: string; samples: number[] } | undefined {
  try {
    const { sensor, samples } = JSON.parse(line);
    const isGood =
      typeof sensor === 'string' && Array.isArray(samples) && samples.every((sample) => typeof sample === 'number');
    return isGood ? { sensor, samples } : undefined;
  } catch {
    return undefined;
  }
}

/** As Python prints it, which rounds a half to the even digit. */
function toTenths(value: number): string {
  return (Math.abs(value % 1) === 0.25 ? value - (value % 1) / 5 : value).toFixed(1);
}

function expectedOf({ lines }: Batch): Expected {
  const records = lines.flatMap((line) => recordOf(line) ?? []);
  const totals = groupBy(records, ({ sensor }) => sensor)
    .sort(([a], [b]) => ascending(a, b))
    .map(([sensor, own]) => {
      const samples = own.flatMap((record) => record.samples);
      return `${sensor} count=${samples.length} sum=${toTenths(samples.reduce((sum, sample) => sum + sample, 0))}`;
    });
  return {
    totals: totals.join('\n'),
    badLines: lines.flatMap((line, index) => (line.trim() && !recordOf(line) ? [index + 1] : [])),
  };
}

type Aspect = (output: Omit<CommandOutput, 'files'>, expected: Expected) => Comparison;

const sameTotals: Aspect = (output, { totals }) => sameText(output, totals);

const sameReports: Aspect = ({ stderr }, { badLines }) => {
  const lines = stderr.split('\n').slice(0, stderr.endsWith('\n') || stderr === '' ? -1 : undefined);
  const numbers = lines.map((line) => Number(/^line (\d+): +\S/.exec(line)?.[1]));
  // The prompt does not forbid a summary at the end.
  if (Number.isNaN(numbers.at(-1))) numbers.pop();
  const other = numbers.findIndex(Number.isNaN);
  if (other >= 0) return verdict(false, `not in the form "line 7: …": ${JSON.stringify(lines[other]?.slice(0, 100))}`);
  const { score, reason } = sameData(numbers.sort(ascending), badLines);
  return verdict(score === 1, `line numbers on stderr: ${reason}`);
};

const sameStatus: Aspect = ({ exitCode }, { badLines }) => {
  const status = badLines.length > 0 ? 3 : 0;
  return verdict(exitCode === status, `expected exit status ${status}, got ${exitCode}`);
};

const ALL_ASPECTS = [sameTotals, sameReports, sameStatus];

/** The huge numbers are those of the sensor "sun". */
const sameOtherTotals: Aspect = (output, { totals }) => {
  const others = (text: string): string => text.replace(/^sun .*\n?/m, '');
  return sameText({ ...output, stdout: others(output.stdout) }, others(totals));
};

function handles(
  count: number,
  aspects: Aspect[],
  draw: (random: Random) => string[],
  examples: string[][] = [],
): GeneratedCheck {
  return generatedWith(
    examples.map((lines) => ({ lines, newline: '\n', endsLastLine: lines.length > 1 })),
    {
      input: (random): Batch => ({ lines: draw(random), ...endings(random) }),
      program: adapt(pythonScript('totals.py'), (batch: Batch) => runOnLines('in/day 1.txt', batch.lines, batch)),
      oracle: expectedOf,
      compare: (output, expected) => allOf(...aspects.map((aspect) => aspect(output, expected))),
      count,
    },
  );
}

/** Good records and blank lines, with lines of this kind among them. */
function among(other: Line, max = 200, blanks = BLANKS): (random: Random) => string[] {
  const blank: Line = ({ pick }) => pick(blanks);
  return (random) => random.list(() => random.pick([good, good, blank, other, other, other])(random), { max });
}

/** Each line but the fourth has bytes that are not UTF-8, written for printf. */
const NOT_UTF8 = [
  String.raw`\377\376 noise`,
  WHOLE.replace('1', String.raw`1\3772`),
  WHOLE.replace('porch', String.raw`k\374che`),
  WHOLE,
  WHOLE.replace('}', String.raw`, "unit": "\260C"}`),
  String.raw`\240`,
  // Lenient decoders take these: a surrogate pair, a longer form than is needed, and a code past the last.
  ...[String.raw`\355\240\275\355\270\200`, String.raw`\300\200`, String.raw`\364\220\200\200`].map((bytes) =>
    WHOLE.replace('}', `, "note": "${bytes}"}`),
  ),
  String.raw`{"sensor": "k\303`,
];

export default defineTest({
  tags: ['single-file'],
  prompt: `totals.py sums sensor readings from a file of JSON lines, but one bad record crashes the whole run: try
"python3 totals.py readings.jsonl". Make it report bad records and go on.

A good record is a JSON object in valid UTF-8 whose "sensor" is a string and whose "samples" is a list of numbers. Blank
lines are ignored, as they are now, and any other line is a bad record. For each bad record, print one line to stderr, in
the form "line 7: <what is wrong>", with its line number in the file. Nothing from a bad record may reach the totals.

Print the totals of the good records to stdout just as now. Then exit with status 3 if there were bad records, and with
0 otherwise.`,
  checks: {
    'goes on after lines that are not JSON': async (context) => {
      const output = await context.exec(`printf '${NOT_UTF8.join('\n')}' > batch.jsonl; python3 totals.py batch.jsonl`);
      const expected = { totals: 'porch count=1 sum=1.0', badLines: [1, 2, 3, 5, 6, 7, 8, 9, 10] };
      return allOf(
        await handles(6, [sameTotals], among(notJson))(context),
        ...ALL_ASPECTS.map((aspect) => aspect(output, expected)),
      );
    },
    'skips records of the wrong shape': handles(6, [sameTotals], among(wrongShape)),
    'counts nothing from a half-good record': handles(6, [sameOtherTotals], among(halfGood), [
      [...HUGE.map((sample) => `{"sensor": "sun", "samples": [${sample}]}`), WHOLE],
    ]),
    'reports each bad record with its line number': handles(
      6,
      [sameReports],
      among(anyBad, 400, [...BLANKS, '\u00a0\u3000']),
      [
        [...NOT_JSON, ...WRONG_SHAPES],
        [...Array(10_000).fill(''), ...Array(1100).fill('offline')],
      ],
    ),
    'exits with 3 after a bad record': handles(
      6,
      [sameStatus],
      (random) => random.shuffle([...Array(random.pick([1, 2, 4])).fill(anyBad(random)), ...among(good, 4)(random)]),
      [
        ...FAULTS.map((fault, index) => [[fault, WHOLE], [WHOLE, fault], [fault]][index % 3] ?? []),
        Array(256).fill('offline'),
      ],
    ),
    'a clean file works as before': {
      weight: 0,
      check: handles(8, ALL_ASPECTS, (random) => among(good, random.pick([8, 150]))(random), [
        [],
        BLANKS,
        [
          ...Array.from({ length: 1100 }, (_, index) => WHOLE.replace('porch', `porch ${index}`)),
          `{"sensor": "roof", "samples": [${Array(40_000).fill(1)}]}`,
          '{"sensor": "sun", "samples": [100000000000000000000]}',
          '{"sensor": "idle", "samples": []}',
          ...Array(9).fill('{"sensor": "drip", "samples": [0.04, 0.004]}'),
        ],
      ]),
    },
  },
  equivalentMutants: [
    {
      file: 'totals.py',
      from: 'raise ValueError(f"{constant} is not JSON")',
      to: 'pass',
      reason:
        'NaN becomes None, which is no sample either. In another field the script accepts it now, so that is open.',
    },
  ],
  solutions: {
    wrong: {
      'counts-from-zero': mutant('totals.py', ['enumerate(file, 1)', 'enumerate(file)']),
      'always-exits-0': mutant('totals.py', ['status = 3', 'status = 0']),
      'blank-is-bad': mutant('totals.py', ['if not line.strip():', 'if not line:']),
      'stops-at-first': mutant('totals.py', [
        'status = 3\n                continue',
        'status = 3\n                break',
      ]),
      'true-is-a-number': mutant('totals.py', ['type(sample) is not float', 'not isinstance(sample, (int, float))']),
      'drops-bad-bytes': mutant('totals.py', ['"surrogateescape"', '"ignore"']),
    },
  },
});
