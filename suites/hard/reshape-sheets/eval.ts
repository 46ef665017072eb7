import {
  type Check,
  type Comparison,
  defineTest,
  evalNode,
  generated,
  nodeFunction,
  sameData,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInNode, judgeCases } from '../batch.ts';
import { BLOCKS, BOOK, type Cases, LINES, RUN } from './cases.ts';
import { LARGE, largeSession, PLAY, session } from './sessions.ts';

function passes(cases: Cases): Check {
  return {
    weight: Object.keys(cases).length,
    group: (context) =>
      judgeCases(
        cases,
        (inputs) => eachInNode(context, RUN, inputs),
        ([source]) => source,
        ([, expected]) => expected,
      ),
  };
}

export default defineTest({
  tags: ['javascript', 'specification'],
  limits: { timeout: '30m', maxTurns: 120, checkTimeout: '10m' },
  prompt:
    'Our spreadsheet cannot insert or delete rows and columns, move or copy cells, or rename and remove sheets. Add all that, as docs/reshaping.md specifies. Whatever the specification does not change must work as it does today. Add no packages.',
  checks: {
    'rows and columns': passes(LINES),
    'moving and copying': passes(BLOCKS),
    'sheets and history': passes(BOOK),
    'any series of calls': {
      weight: 8,
      usesReference: true,
      check: generated({
        count: 300,
        input: session,
        program: nodeFunction(`${PLAY}
          return (...calls) => { const book = new Workbook(); return calls.map((call) => play(book, call)); };`),
        oracle: 'reference',
      }),
    },
    'large workbooks': {
      weight: 20,
      group: async (context) => {
        const results: Record<string, Comparison> = {};
        for (const [name, [calls, digest]] of Object.entries(LARGE)) {
          results[name] = await evalNode(context, largeSession(calls), { timeoutMs: 180_000 }).then(
            (seen) => sameData(seen, digest),
            (error: Error) => verdict(false, error.message),
          );
        }
        return results;
      },
    },
  },
  equivalentMutants: [
    {
      file: 'src/grid.js',
      from: 'export const newLines = (length) => Array.from({ length }, () => ++lastId);',
      to: 'export const newLines = (length) => Array.from({ length }, () => --lastId);',
      reason: 'Ids only have to differ.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': `echo 'Workbook.prototype.deleteRows = function (sheet) { this.set(sheet, "A1", "=SUM(B$4:A2)"); };' >> src/workbook.js`,
      'moves-whole-columns': mutant('src/reshape.js', ['return parts.length > 0;', 'return true;']),
      'reads-what-was-undone': mutant('src/rewrite.js', [
        'edits[this.#read.count - 1] === this.#read.last',
        'edits.length >= this.#read.count',
      ]),
      'parses-for-each-edit': mutant('src/rewrite.js', [
        'rewrite(text, home, edits.slice(count))',
        'edits.slice(count).reduce((before, edit) => rewrite(before, home, [edit]), text)',
      ]),
      'always-quotes': mutant('src/rewrite.js', ['/^[A-Za-z_]\\w*$/.test(name)', 'false']),
    },
  },
});
