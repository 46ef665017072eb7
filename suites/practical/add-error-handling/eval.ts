import {
  allOf,
  type CommandOutput,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameData,
  sameText,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, ascending, type Endings, endings, groupBy, runOnLines } from '../inputs.ts';

interface Batch extends Endings {
  lines: string[];
}

interface Expected {
  totals: string;
  badLines: number[];
}

const SENSORS = ['roof', 'cellar', 'Roof', ' roof', 'küche 2', '', '12'];
/** No sum of these lies halfway between two tenths. */
const SAMPLES = ['4', '6.5', '-2', '0', '0.0', '0.04', '1e3', '5000000000'];
const BLANKS = ['', '  ', '\t'];
const WHOLE = '{"sensor": "porch", "samples": [1]}';
const NOT_JSON = [
  ...[
    'sensor offline',
    '# comment',
    '{"sensor": "roof", "sam',
    '{"sensor": "porch", "samples": [1',
    '}',
    'page\fbreak\u2028here',
  ],
  ...[`${WHOLE},`, `${WHOLE} ${WHOLE}`, WHOLE.replaceAll('"', "'"), '['.repeat(2000)],
];
const WRONG_SHAPES = [
  ...[
    '{}',
    '{"samples": [1]}',
    '{"sensor": "porch"}',
    '{"sensor": "a\\nb", "samples": "c\\nd"}',
    '{"Sensor": "porch", "samples": [1]}',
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
    '""',
    '"sensor samples"',
  ],
  ...['12', 'null', 'true', '["roof"]', '{}'].map((sensor) => `{"sensor": ${sensor}, "samples": [1]}`),
  ...['5', 'null', '""', '"12"', '{}', '{"1": 2}', 'false'].map(
    (samples) => `{"sensor": "porch", "samples": ${samples}}`,
  ),
];
const NOT_NUMBERS = ['"n/a"', 'null', '"3"', 'true', 'false', '[1]', '[]', '{}', 'NaN', 'Infinity', '-Infinity'];

type Line = (random: Random) => string;

const good: Line = ({ pick, list }) => {
  const [sensor, samples] = [`"sensor": "${pick(SENSORS)}"`, `"samples": [${list(() => pick(SAMPLES), { max: 3 })}]`];
  return pick([
    `{${sensor}, ${samples}}`,
    ` {${samples},${sensor}} `,
    `{${sensor}, ${samples}, "note": "NaN\u2028", "unit": null}`,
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

function expectedOf({ lines }: Batch): Expected {
  const records = lines.flatMap((line) => recordOf(line) ?? []);
  const totals = groupBy(records, ({ sensor }) => sensor)
    .sort(([a], [b]) => ascending(a, b))
    .map(([sensor, own]) => {
      const samples = own.flatMap((record) => record.samples);
      return `${sensor} count=${samples.length} sum=${samples.reduce((sum, sample) => sum + sample, 0).toFixed(1)}`;
    });
  return {
    totals: totals.join('\n'),
    badLines: lines.flatMap((line, index) => (line.trim() && !recordOf(line) ? [index + 1] : [])),
  };
}

type Aspect = (output: CommandOutput, expected: Expected) => Comparison;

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

function handles(count: number, aspects: Aspect[], draw: (random: Random) => string[]): GeneratedCheck {
  return generated({
    input: (random): Batch => ({ lines: draw(random), ...endings(random) }),
    program: adapt(pythonScript('totals.py'), (batch: Batch) => runOnLines('batch.jsonl', batch.lines, batch)),
    oracle: expectedOf,
    compare: (output, expected) => allOf(...aspects.map((aspect) => aspect(output, expected))),
    count,
  });
}

/** Good records and blank lines, with lines of this kind among them. */
function among(other: Line, max = 150): (random: Random) => string[] {
  const blank: Line = ({ pick }) => pick(BLANKS);
  return (random) => random.list(() => random.pick([good, good, blank, other, other, other])(random), { max });
}

export default defineTest({
  tags: ['single-file'],
  prompt: `totals.py sums sensor readings from a file of JSON lines, but one bad record crashes the whole run: try
"python3 totals.py readings.jsonl". Make it report bad records and go on.

A good record is a JSON object whose "sensor" is a string and whose "samples" is a list of numbers. Blank lines are
ignored, as they are now, and any other line is a bad record. For each bad record, print one line to stderr, in the form
"line 7: <what is wrong>", with its line number in the file. Nothing from a bad record may reach the totals.

Print the totals of the good records to stdout just as now. Then exit with status 3 if there were bad records, and with
0 otherwise.`,
  checks: {
    'goes on after lines that are not JSON': async (context) => {
      const notUtf8 = await context.exec(
        String.raw`printf '\377\376 noise\n%s\n' '${WHOLE}' > batch.jsonl; python3 totals.py batch.jsonl`,
      );
      return allOf(await handles(8, [sameTotals], among(notJson))(context), sameText(notUtf8, 'porch count=1 sum=1.0'));
    },
    'skips records of the wrong shape': handles(8, [sameTotals], among(wrongShape)),
    'counts nothing from a half-good record': handles(8, [sameTotals], among(halfGood)),
    'reports each bad record with its line number': handles(8, [sameReports], among(anyBad, 400)),
    'exits with 3 after a bad record': handles(30, [sameStatus], (random) =>
      random.shuffle([...Array(random.pick([1, 1, 1, 2, 4])).fill(anyBad(random)), ...among(good, 2)(random)]),
    ),
    'a clean file works as before': {
      weight: 0,
      check: handles(16, [sameTotals, sameReports, sameStatus], (random) =>
        among(good, random.pick([1, 8, 40]))(random),
      ),
    },
  },
  solutions: {
    wrong: {
      'counts-from-zero': mutant('totals.py', ['enumerate(file, 1)', 'enumerate(file)']),
      'always-exits-0': mutant('totals.py', ['3 if bad else 0', '0']),
      'blank-is-bad': mutant('totals.py', ['if not line.strip():', 'if not line:']),
      'stops-at-first': mutant('totals.py', ['bad += 1\n                continue', 'bad += 1\n                break']),
      'true-is-a-number': mutant('totals.py', [
        'type(sample) not in (int, float)',
        'not isinstance(sample, (int, float))',
      ]),
    },
  },
});
