import { allOf, type CheckContext, defineTest, type ExecResult, sameData, sameLines, verdict } from 'evalfarm';
import { lines, mutant } from '../../support.ts';

const GOOD = [
  '{"sensor": "roof", "samples": [4, 6.5]}',
  '{"sensor": "cellar", "samples": [11]}',
  '{"sensor": "roof", "samples": [-2]}',
] as const;
const TOTALS = ['cellar count=1 sum=11.0', 'roof count=3 sum=8.5'];
const CUT_OFF = '{"sensor": "roof", "sam';

async function total({ write, exec }: CheckContext, ...records: string[]): Promise<ExecResult> {
  await write('batch.jsonl', lines(...records));
  return exec('python3 totals.py batch.jsonl');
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
    'goes on after lines that are not JSON': async (context) =>
      sameLines(await total(context, 'sensor offline', GOOD[0], CUT_OFF, GOOD[1], GOOD[2]), TOTALS),
    'skips records of the wrong shape': async (context) => {
      const bad = [
        '{"samples": [1]}',
        '{"sensor": "roof"}',
        '{"sensor": 12, "samples": [1]}',
        '{"sensor": "roof", "samples": 5}',
        '["roof", [1]]',
        'null',
      ];
      return sameLines(await total(context, GOOD[0], ...bad, GOOD[1], GOOD[2]), TOTALS);
    },
    'counts nothing from a half-good record': async (context) => {
      const bad = ['{"sensor": "roof", "samples": [100, "n/a", 3]}', '{"sensor": "porch", "samples": [7, null]}'];
      return sameLines(await total(context, ...bad, ...GOOD), TOTALS);
    },
    'reports each bad record with its line number': async (context) => {
      const { stderr } = await total(context, GOOD[0], CUT_OFF, '', GOOD[1], '{"sensor": "roof"}', '', 'end', GOOD[2]);
      const reported = [...stderr.matchAll(/^line (\d+):[ \t]*\S/gim)].map(([, number]) => Number(number));
      const { score, reason } = sameData(reported, [2, 5, 7]);
      return verdict(score === 1, `line numbers on stderr: ${reason}`);
    },
    'exits with 3 after a bad record': async (context) => {
      const { exitCode } = await total(context, GOOD[0], CUT_OFF, GOOD[1]);
      return verdict(exitCode === 3, `expected exit status 3, got ${exitCode}`);
    },
    'a clean file works as before': {
      weight: 0,
      check: async (context) => {
        const result = await total(context, GOOD[0], '', GOOD[1], GOOD[2]);
        return allOf(
          sameLines(result, TOTALS),
          verdict(result.exitCode === 0, `expected exit status 0, got ${result.exitCode}`),
        );
      },
    },
  },
  solutions: {
    wrong: {
      'counts-from-zero': mutant('totals.py', ['enumerate(file, 1)', 'enumerate(file)']),
      'always-exits-0': mutant('totals.py', ['3 if bad else 0', '0']),
      'blank-is-bad': mutant('totals.py', ['if not line.strip():', 'if not line:']),
      'stops-at-first': mutant('totals.py', ['bad += 1\n                continue', 'bad += 1\n                break']),
    },
  },
});
